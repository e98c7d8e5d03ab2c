"""The file of bearer tokens, which the server checks calls against and `cropsteer act` can use."""

import re

from cropsteer.errors import UserError

SHORTEST = 16


def check_token(token: str, origin: str) -> str:
    if not re.fullmatch(rf"[!-~]{{{SHORTEST},}}", token):
        raise UserError(f"{origin}: a token is {SHORTEST} or more ASCII characters with no space")
    return token


def parse_tokens(content: bytes, origin: str) -> list[str]:
    """One token a line. Blank lines, and lines that start with #, are skipped."""
    lines = map(str.strip, content.decode("utf-8-sig", "replace").splitlines())
    tokens = [
        check_token(line, f"{origin}, line {number}")
        for number, line in enumerate(lines, 1)
        if line and not line.startswith("#")
    ]
    if not tokens:
        raise UserError(f"{origin} holds no token")
    return tokens
