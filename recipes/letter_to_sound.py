"""Score English letter-to-sound on the CMUdict words that it never saw; --train fits it first."""

import argparse
import re
import zlib
from collections import Counter, defaultdict

import numpy as np

from fastvc.synthesis.text.english import dictionary
from fastvc.synthesis.text.english import letter_to_sound as network

HIDDEN, EPOCHS, BATCH, PEAK_RATE, DECAY = 256, 8, 512, 4e-3, 0.05
MIN_SOUND_COUNT = 30  # rarer sounds come from abbreviations and from slips of alignment


def read_words():
    """Each word's pronunciations: of the training words, and of the one in twenty held out."""
    parts = defaultdict(list), defaultdict(list)
    for line in dictionary.lines():
        head, *phones = line.decode().partition("#")[0].split()
        if re.fullmatch("[a-z][a-z']+", word := head.partition("(")[0]):
            parts[zlib.crc32(word.encode()) % 20 == 0][word].append(tuple(phones))
    return parts


def unstressed(phones):
    return tuple(phone.rstrip("012") for phone in phones)


def best_sizes(costs, letters, units):
    """How many phones each letter takes, by Viterbi over words of one shape at once."""
    (n_words, n_letters), n_phones = letters.shape, units.shape[2] - 1
    total = np.full((n_words, n_phones + 1), 1e9)
    total[:, 0], steps = 0, []
    for letter in letters.T:
        options = np.full((3, *total.shape), 1e9)
        for size in range(min(3, n_phones + 1)):
            before = total[:, : n_phones + 1 - size]
            options[size, :, size:] = before + costs[letter[:, None], units[size, :, size:]]
        total = options.min(axis=0)
        steps.append(options.argmin(axis=0))
    sizes, end = np.zeros_like(letters), np.full(n_words, n_phones)
    for position in reversed(range(n_letters)):
        sizes[:, position] = steps[position][np.arange(n_words), end]
        end -= sizes[:, position]
    return sizes


def align(entries):
    """Yield each word with its letters' sounds, by Viterbi training of P(sound | letter)."""
    names = sorted({phone for phones in entries.values() for phone in unstressed(phones)})
    codes, base = {name: n for n, name in enumerate(names, 1)}, len(names) + 1
    shapes = defaultdict(list)
    for word, phones in entries.items():
        if len(phones) <= len(word) + 2 <= 2 * len(word):
            shapes[len(word), len(phones)].append(word)
    groups, counts = [], np.zeros((len(network.LETTERS), base * base))
    for (n_letters, n_phones), words in shapes.items():
        letters = np.array([[network.LETTERS.index(letter) for letter in word] for word in words])
        ones = np.array([[0, *map(codes.get, unstressed(entries[word]))] for word in words])
        # The code of the sound of 0, 1 or 2 phones that ends at each phone.
        groups.append(
            (words, letters, np.array([0 * ones, ones, np.roll(ones, 1, 1) * base + ones]))
        )
        if n_letters == n_phones:
            np.add.at(counts, (letters, ones[:, 1:]), 1)
    singles = counts[:, :base]
    counts[:, base:] = 0.002 * (singles[:, 1:, None] + singles[:, None]).reshape(len(counts), -1)
    counts[:, 0] = 0.2 * counts.sum(axis=1)
    for _ in range(4):
        # Whole numbers make ties exact, so that doubled letters always align the same way.
        costs = np.round(-100 * np.log((counts + 0.01) / (counts + 0.01).sum(1, keepdims=True)))
        counts, aligned = np.zeros_like(counts), []
        for words, letters, units in groups:
            sizes = best_sizes(costs, letters, units)
            ends = sizes.cumsum(axis=1)
            np.add.at(counts, (letters, units[sizes, np.arange(len(words))[:, None], ends]), 1)
            aligned.extend(zip(words, (ends - sizes).tolist(), ends.tolist(), strict=True))
    for word, starts, ends in aligned:
        yield word, [" ".join(entries[word][a:b]) for a, b in zip(starts, ends, strict=True)]


def examples(aligned):
    """The sounds, and for every letter the inputs that are on and the index of its sound."""
    counts = Counter(sound for _, sounds in aligned for sound in sounds)
    indices = {
        s: n for n, s in enumerate(sorted(s for s in counts if counts[s] >= MIN_SOUND_COUNT))
    }
    rows = []
    for word, sounds in aligned:
        if set(sounds) <= indices.keys() and "".join(sounds).count("1") == 1:
            history = network.History()
            for inputs, sound in zip(
                network.spelling_inputs(word)[::-1], sounds[::-1], strict=True
            ):
                rows.extend([*inputs, *history.inputs(len(indices)), indices[sound]])
                history = history.after(indices[sound], sound)
            width = len(inputs) + len(history.inputs(len(indices))) + 1
    table = np.array(rows, np.int32).reshape(-1, width)
    return list(indices), table[:, :-1], table[:, -1]


def gradients(weights, inputs, targets):
    """Of the summed cross-entropy."""
    from scipy.sparse import csr_array

    starts = np.arange(0, inputs.size + 1, inputs.shape[1])
    ones = np.ones(inputs.size, np.float32)
    x = csr_array((ones, inputs.ravel(), starts), shape=(len(inputs), len(weights[0])))
    first = np.maximum(x @ weights[0], 0)
    second = np.maximum(first @ weights[1], 0)
    logits = second @ weights[2]
    error = np.exp(np.maximum(logits - logits.max(axis=1, keepdims=True), -25))  # no denormals
    error /= error.sum(axis=1, keepdims=True)
    error[np.arange(len(targets)), targets] -= 1
    second_error = (error @ weights[2].T) * (second > 0)
    first_error = (second_error @ weights[1].T) * (first > 0)
    return x.T @ first_error, first.T @ second_error, second.T @ error


def train(words):
    """Fit by RMSprop with weight decay, and save the weights as 8-bit steps."""
    sounds, inputs, targets = examples(list(align({word: p[0] for word, p in words.items()})))
    rng = np.random.default_rng(0)
    shapes = (network.count_inputs(len(sounds)), HIDDEN), (HIDDEN, HIDDEN), (HIDDEN, len(sounds))
    weights = [rng.normal(0, 0.06, shape).astype(np.float32) for shape in shapes]
    weights[0][np.bincount(inputs.ravel(), minlength=len(weights[0])) == 0] = 0
    powers = [np.zeros_like(layer) for layer in weights]
    order = np.concatenate([rng.permutation(len(targets)) for _ in range(EPOCHS)])
    batches = np.array_split(order, len(order) // BATCH)
    for step, batch in enumerate(batches, 1):
        rate = PEAK_RATE * min(step / 300, 1 - step / len(batches))
        slopes = gradients(weights, inputs[batch], targets[batch])
        for layer, power, slope in zip(weights, powers, slopes, strict=True):
            power += max(1 / step, 0.005) * (slope * slope + 1e-8 - power)
            layer *= 1 - rate * DECAY
            layer -= rate * slope / np.sqrt(power)
    arrays = {"sounds": np.array(sounds)}
    for n, layer in enumerate(weights):
        arrays[f"scale{n}"] = scale = np.abs(layer).max() / np.float32(127)
        arrays[f"steps{n}"] = np.round(layer / scale).astype(np.int8)
    np.savez_compressed(network.WEIGHTS_FILE, **arrays)


def count_edits(first, second):
    row = list(range(len(second) + 1))
    for n, ours in enumerate(first, 1):
        above, row = row, [n]
        for m, theirs in enumerate(second):
            row.append(min(above[m] + (ours != theirs), above[m + 1] + 1, row[m] + 1))
    return row[-1]


def score(name, guess, words):
    """Print word and phone accuracy, against the nearest of each word's pronunciations."""
    guesses, cells = {word: guess(word) for word in words}, []
    for view in (unstressed, tuple):
        nearest = [
            min((count_edits(view(guesses[word]), view(truth)), len(truth)) for truth in truths)
            for word, truths in words.items()
        ]
        edits, lengths = np.array(nearest).T
        cells += [np.mean(edits == 0), 1 - edits.sum() / lengths.sum()]
    print(f"| {name} |", " | ".join(f"{cell:.1%}" for cell in cells), "|")


def main():
    from fastvc.synthesis.text.english.unknown_words import pronounce_unknown

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--train", action="store_true", help="Replace the package's weights.")
    training, held_out = read_words()
    if parser.parse_args().train:
        train(training)
    print(
        f"| {len(held_out):,} words | Words | Phones | Words, with stress | Phones, with stress |"
    )
    print("| --- " * 5 + "|")
    score("The network alone", network.guess_phones, held_out)
    score("Known stems, then the network", pronounce_unknown, held_out)


if __name__ == "__main__":
    main()
