"""Time the English front end, and compare its phones with Festival's labels of CMU ARCTIC."""

import subprocess
import sys
import time
from collections import Counter
from difflib import SequenceMatcher

from benchmarks import corpora
from fastvc.io.alignments import read_labels
from fastvc.io.transcripts import read_corpus
from fastvc.synthesis.text.language import language_named
from recipes.letter_to_sound import count_edits

FIRST_SENTENCE = """
import time
start = time.perf_counter()
from fastvc.synthesis.text.language import language_named
next(language_named("en").sentences("Once upon a time, Dr. Lee had 3 little pigs."))
print(time.perf_counter() - start)
"""


def main():
    command = [sys.executable, "-c", FIRST_SENTENCE]
    first_s = min(float(subprocess.check_output(command)) for _ in range(5))
    print(f"First sentence of a process, with imports: {first_s * 1000:.0f} ms")

    folder = corpora.root() / "arctic-tts" / "cmu_us_slt_arctic"
    texts = {u.recording.stem: u.text for u in read_corpus(folder, "corpus").utterances}
    english = language_named("en")
    next(english.sentences("Zorblax loads the dictionary and the network."))
    for name in ("new", "seen before"):
        start = time.perf_counter()
        spoken = {stem: list(english.sentences(text)) for stem, text in texts.items()}
        print(f"A sentence, {name}: {(time.perf_counter() - start) / len(texts) * 1000:.2f} ms")

    edits, total, changes = 0, 0, Counter()
    for path in sorted((folder / "lab").glob("*.lab")):
        theirs = [interval.label for interval in read_labels(path) if interval.label != "pau"]
        words = [word for sentence in spoken[path.stem] for word in sentence]
        ours = [phone for word in words for syllable in word.syllables for phone in syllable.phones]
        edits, total = edits + count_edits(ours, theirs), total + len(theirs)
        for kind, a, b, c, d in SequenceMatcher(None, ours, theirs, autojunk=False).get_opcodes():
            if kind != "equal":
                changes[f"{' '.join(ours[a:b]) or '-'} for {' '.join(theirs[c:d]) or '-'}"] += 1
    print(f"Agreement with Festival's {total:,} phones: {1 - edits / total:.1%}")
    print("Commonest differences:", ", ".join(f"{k} ({n})" for k, n in changes.most_common(8)))


if __name__ == "__main__":
    main()
