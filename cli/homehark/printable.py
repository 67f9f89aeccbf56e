"""Text from files and devices, made safe for a terminal."""


def printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else "?" for letter in text)
