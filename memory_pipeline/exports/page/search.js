// A search matches the starts of words, whatever their case, accents and kind of apostrophe.

const PLAIN_LETTERS = { ß: "ss", æ: "ae", œ: "oe", ø: "o", ł: "l", đ: "d", ı: "i", ς: "σ" };
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}ー]/gu;

/** Words between single spaces. In a script without spaces, a word may start at any character. */
function spaced(text) {
  const plain = text
    .replace(/[’‘ʼ′´`＇]/g, "'")
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "")
    .normalize("NFC")
    .toLowerCase()
    .replace(/./gu, (letter) => PLAIN_LETTERS[letter] ?? letter);
  const words = plain.replace(UNSPACED, " $& ").match(/[\p{L}\p{N}\p{M}]+[+#]*|\p{Extended_Pictographic}/gu);
  return (words ?? []).map((word) => ` ${word}`).join("");
}

const searchWords = (typed) => typed.split(/\s+/).map(spaced).filter(Boolean);

/** Whether every word is in the texts that an item's row shows. They are prepared once, on first use. */
function matches(words, item, ...shown) {
  if (!words.length) return true;
  const text = shown.join(" ");
  item.searched ??= `${spaced(text)} |${spaced(text.replace(/['’]/g, ""))}`; // "dont" finds "don't"
  return words.every((word) => item.searched.includes(word));
}
