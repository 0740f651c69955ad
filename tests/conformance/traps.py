"""Short texts on which tokenizers are known to go wrong, and the fragments that random texts are made of."""

CONTRACTIONS = ["'", "'s", "'S", "'ſ", "'t", "'re", "'rE", "'r", "'ve", "'m", "'ll", "'LL", "'l", "'d", "’s"]
SPACES = [*" \t\n\r\v\f\x85\xa0\u1680\u2003\u2028\u2029\u202f\u3000", "\r\n", "  ", "\n\n", " \n"]
NOT_QUITE_SPACES = [*"\x00\x04\x1c\x1f\x7f\xad\u180e\u200b\u200d\u2060\ufeff"]
LETTERS = [*"aeszAZéÉßſİKǅʰªяЯςΣאकก中あ한\u1c89\ua7ce\U0001d400\U00020000", "the", "The", "HTTP", "ing"]
NUMBERS = [*"019²½Ⅷ٣९〇\U0001d7d8\U00011de0", "12", "123", "2024"]
MARKS = [*"\u0301\u0308\u0323\u0327\u0344\u0345\u093c\u093e\u0e31\u1df6\u20dd\u3099\ufe0f"]
JAMO = [*"\u1112\u1161\u11ab"]
SYMBOLS = [*'.,!-_/\\"<|>[]$€▁Ġ。😀\ufffd\ue000\U0010ffff\U000e0001\U00040000', "...", "//", "<|", "|>"]
FRAGMENTS = [CONTRACTIONS, SPACES, NOT_QUITE_SPACES, LETTERS, NUMBERS, MARKS, JAMO, SYMBOLS]

TRAPS = {
    "nothing": ["", " ", "\n", "a", "\x00"],
    "letters are those of Unicode 16": [f"a{c}'s {c}1234 {c}.x" for c in "\u1c89\ua7ce\U00011f04\U00011de0"],
    "what counts as whitespace": [f"a{c}{c}b {c} c  {c}'s{c}\n{c}" for c in SPACES + NOT_QUITE_SPACES],
    "contractions fold case": [f"it{c} IT{c}x {c}a.{c}{c}" for c in CONTRACTIONS] + ["'ß 'ss Straße 'ﬅ 'ẞ"],
    "numbers go in threes": ["1234567890", "a12345 678,9012.34", "no 88888", "١٢٣٤٥ ²³¹⁴ 1½234 x²"],
    "ends of lines and of the text": [
        *("a \n", "a\n ", "a  \n  ", "a \n\n", "a  ", "a\n\n  b\n  \n", "a\r\n\r\n", " \r \n b"),
        *("a.\n\n/b", "a;\r\n//\n", "a/\n/\n", "a \t\n \tb\n"),
    ],
    "case splits words": [
        "HTTPServer camelCase ABC's aB ǅa Aʰ中a A中B 中A",
        "ΟΔΟΣ İstanbul",
        "A\u0301B\u0301 \u0301A",
    ],
    "normal forms are those of Unicode 9": [
        *(
            "e\u0301 \u212b \u2126 \u0344 \u0958 \uf900",
            "a\u0301\u0323 q\u0307\u0323",
            "\u32ff \ufb01 \uff21\u0301",
        ),
        *("a\u1df6\u0323 a\u0323\u1df6\u0301", "\U00011935\U00011930", "\u1112\u1161\u11ab 하\u11ab"),
        *("\u0301", "<\u0338 =\u0338", "a" + "\u0301\u0323" * 40, "हिन्दी \u0995\u09c7\u09be"),
    ],
    "cleaning and padding": [
        "a\vb\x85c\ufffdd\ue000e\u0378f",
        "a\U0002b820b\U0002b920c",
        "a$b a€b",
        "▁a ▁ Ġa",
    ],
    "merges tie to the left": ["aaa", "aaaaaaa", "........." * 3, "ababababa", "=" * 131],
    "a longer text can cost less": [" unbelievab", " unbelievable"],
    "whole words that merges cannot reach": [" việc nhiều hợp", ".:.:.:.:", " jeho Việt"],
    "bytes that a vocabulary may lack": ["a\x04b", "th\x06e \x13\x14ing\x16\x1d", "a\U00040000b\U000c0000"],
    "tokens that share a character": ["😀", " 👩\u200d👩\u200d👧 🇺🇳", "龘靐 \U00020000", "café \ufffd"],
    "surrogates": ["\ud800", "a\udc00b", "\ud83d\ude00 b", "\ude00\ud83d", "é\ud83d\ud83d\ude00中 \ud83d"],
    "words around the length limits": [
        c * n for c in "aé" for n in (15, 16, 17, 99, 100, 101, 255, 256, 257)
    ],
    "charsmaps go by grapheme, or by the longest rule": [
        *("\uff21\u0301 \uff76\uff9e \uff8a\uff9f", "\u1100\u1161\u11a8 \u3131\u314f", "a\r\nb"),
        *("\ufdfa \u3300 \u2026 ™ ½", "\u00a8 a\u00a8b \u00b4\u00b4", "\x01a b", "a\x01 \x02 b\x03"),
    ],
    "spaces and their marker": [
        "  a  b  ",
        "▁",
        "a▁",
        "a ▁ ",
        "▁▁a",
        " ▁a",
        "\u3000a\u3000\u3000b\xa0",
        "\ta",
    ],
    "unknowns fuse, or fall back to bytes": ["a\U00040000\U00040001b \U00040000 \U00040001", "<0x41><0xE2>"],
    "a model can spell a special token": ["＜/s＞ ＜unk＞ ［CLS］ [cls]", "<\x01/s> <pad ><s >"],
    "a word is unknown as a whole": ["hello\U00020000 hello\u0378 unaffable\u2603s", "##ing a##b #"],
    "marks are stripped by class": ["कि किं ก็ a\u20dd a\u1df6 Ǆ ẞ"],
    "indentation": [f"a\n{' ' * n}b" for n in (1, 2, 3, 23, 24, 25, 26, 49, 63, 64, 65)],
}


def around(token):
    """An added token among the neighbours that its flags, and the end of the text before it, react to."""
    contexts = ["@", "@@", "a@b", "a @ b", "a  \n@  \nb", "_@_", "\u3000@\xa0", "'@s 1@234", "e@\u0338"]
    return [context.replace("@", token) for context in contexts] + [token[:-1], token[:-1] + token]
