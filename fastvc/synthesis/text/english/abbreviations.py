"""What abbreviations, units and signs stand for."""


def _table(entries: str) -> dict[str, str]:
    """Entries are parted by commas, and each is a key, a space and its words."""
    return dict(entry.strip().split(" ", 1) for entry in entries.split(","))


def _words(words: str) -> frozenset[str]:
    return frozenset(words.split())


# With or without a full stop, in any case. They come before a name, so they end no sentence.
TITLES = _table(
    """mr mister, mrs missus, ms ms, messrs messrs, prof professor, capt captain, lt lieutenant,
    sgt sergeant, cpl corporal, mt mount, vs versus, mme madame, mlle mademoiselle"""
)
# Only with a full stop and before a capital.
TITLES_BEFORE_NAMES = _table(
    """Gen general, Col colonel, Maj major, Adm admiral, Gov governor, Sen senator, Fr father,
    Rep representative, Rev reverend, Hon honorable, Pres president, Ft fort, v versus,
    Drs doctors"""
)
TITLES_OR_PLACES = {"st": ("saint", "street"), "dr": ("doctor", "drive")}
# With or without a full stop.
SHORT_FORMS = _table(
    """etc etcetera, jr junior, sr senior, ltd limited, inc incorporated, corp corporation,
    dept department, blvd boulevard, rd road, approx approximately, govt government,
    bros brothers, misc miscellaneous, esq esquire, asap ASAP, phd PHD, ok okay"""
)
# Only with a full stop.
DOTTED_FORMS = _table(
    """e.g for example, i.e that is, ph.d PHD, co company, ave avenue, cf compare,
    univ university, tue tuesday, tues tuesday, thu thursday, thurs thursday, fri friday,
    feb february, apr april, aug august, sep september, sept september, oct october,
    nov november, dec december"""
) | {"et al": "et al"}
BEFORE_NUMBERS = _table(
    """no number, nos numbers, p page, pp pages, fig figure, vol volume, ch chapter, sec section,
    apt apartment, ext extension, tel telephone, eq equation, ca circa"""
)
MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july", "august", "september"),
    *("october", "november", "december"),
)
WEEKDAYS = "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"
# After a number. A tilde marks the plural's s; a bar parts an irregular plural.
UNITS = _table(
    """% percent, ¢ cent~, ° degree~, °C degree~ celsius, °F degree~ fahrenheit, km kilometer~,
    m meter~, cm centimeter~, mm millimeter~, μm micrometer~, nm nanometer~, mi mile~, yd yard~,
    ft foot|feet, kg kilogram~, g gram~, mg milligram~, μg microgram~, lb pound~, lbs pound~,
    oz ounce~, l liter~, L liter~, ml milliliter~, mL milliliter~, gal gallon~, tsp teaspoon~,
    tbsp tablespoon~, h hour~, hr hour~, hrs hour~, min minute~, mins minute~, s second~,
    sec second~, ms millisecond~, μs microsecond~, yr year~, yrs year~, mph mile~ per hour,
    km/h kilometer~ per hour, kph kilometer~ per hour, m/s meter~ per second, Hz hertz,
    kHz kilohertz, MHz megahertz, GHz gigahertz, dB decibel~, kB kilobyte~, KB kilobyte~,
    MB megabyte~, GB gigabyte~, TB terabyte~, W watt~, kW kilowatt~, kWh kilowatt hour~,
    MW megawatt~, V volt~, kcal kilocalorie~, m² square meter~, km² square kilometer~,
    cm² square centimeter~, m³ cubic meter~, kbps kilobit~ per second, Mbps megabit~ per second,
    Gbps gigabit~ per second, mAh milliamp hour~, rpm revolution~ per minute, dL deciliter~,
    qt quart~, ns nanosecond~, wk week~, mo month~, USD US dollar~, EUR euro~, GBP pound~"""
) | {"sq ft": "square foot|square feet"}
# After an amount and a slash, as in $5/month. So are the units.
RATE_BASES = _words(
    """second minute hour day night week month year mile gallon liter pound person head user unit
    piece share"""
)
CURRENCIES = {
    "$": ("dollar~", "cent~"),
    "€": ("euro~", "cent~"),
    "£": ("pound~", "penny|pence"),
    "¥": ("yen", "sen"),
    "₹": ("rupee~", "paisa|paise"),
    "₽": ("ruble~", "kopeck~"),
}
DOLLAR_COUNTRIES = _table("US US, A australian, AU australian, C canadian, CA canadian, NZ NZ")
SCALES = _table("k thousand, m million, mil million, mn million, b billion, bn billion")
SIGNS = _table(
    """& and, + plus, = equals, @ at, % percent, ° degrees, ± plus or minus, \u00d7 times,
    ÷ divided by, ≈ approximately, ≠ is not, ≤ is at most, ≥ is at least, § section, © copyright,
    ² squared, ³ cubed, $ dollars, € euros, £ pounds, ¥ yen, ₹ rupees, ₽ rubles,
    ¢ cents"""
)
SIGNS_BETWEEN_NUMBERS = _table(
    "- to, : to, x by, * times, ^ to the power of, < is less than, > is greater than, / over"
)
SIGNS_BEFORE_NUMBERS = _table(
    "- minus, # number, ~ about, < less than, > more than, <= at most, >= at least"
)
ADDRESS_SIGNS = _table(
    """. dot, / slash, @ at, : colon, - dash, _ underscore, + plus, ? question mark, = equals,
    & and, # hash, % percent, ~ tilde"""
)
SLASHED_FORMS = _table("w/o without, w/ with, n/a NA, c/o care of, b/c because")
# In capitals among lower-case words, these are spelled although CMUdict says them otherwise.
SPELLED = _words("US IT CIA IRA ETA API CEO UFO IOU AKA EST FYI GPS IMO LED SOS UCLA UPS")
SHORT_WORDS = _words("go so oh hi up ah ha ow ox")
# With a hyphen after the prefix, these are other words: co-op, re-sign.
CHANGED_BY_HYPHEN = _words(
    "coop resign recover recreation resent reform resort remark repress reserve release"
)


def inflect(entry: str, *, is_one: bool) -> str:
    """The singular or the plural of a unit or a currency."""
    forms = entry.replace("~", "" if is_one else "s").split("|")
    return forms[0 if is_one else -1]
