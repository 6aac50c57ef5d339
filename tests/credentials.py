"""Fake credentials of every shape, built at run time so that no scanner fires on this repository.

Plant `each.text` for each of `every_shape()` through a client, then ask `leaks` what reached disk.
"""

import random
import re
import string
import zlib
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from recall.redaction.rules import RULES
from tests.harness import contents

ALPHABETS = {
    "a": string.ascii_letters + string.digits,
    "A": string.ascii_uppercase + string.digits,
    "h": "0123456789abcdef",
    "d": string.digits,
}
# What keys and generated passwords are drawn from.
KEY_ALPHABETS = {
    "hex": ALPHABETS["h"],
    "base32": string.ascii_uppercase + "234567",
    "base62": ALPHABETS["a"],
    "base64": ALPHABETS["a"] + "+/",
    "base64url": ALPHABETS["a"] + "-_",
    "small": string.ascii_lowercase,
    "base36": string.ascii_lowercase + string.digits,
    "symbols": ALPHABETS["a"] + "!@#$%^&*-_=+",
}
# No rule knows these names or prefixes: the value is caught by how it looks.
BY_LOOKS = (
    "OPENAI_KEY=«{a32}»",
    "APP_KEY=«base64:{a20}+{a22}=»",
    "DB_PW=«{a12}»",
    "PASS=«{a12}»",
    "use «gsk_{a52}» here",
    "define('DB_PASSWORD', '«{a12}»');",
    "os.environ.get('DB_PASSWORD', '«{a12}»')",
    "process.env.JWT_SECRET || '«{a12}»'",
    "CREATE USER app IDENTIFIED BY '«{a12}»';",
    "git clone https://«{a24}»@example.com/shop.git",
    "root:«{a12}»@tcp(db)/shop",
    "here is my key: «{a16}»",
    "try «{a20}» instead",
    "the key for the staging box, «{a14}», has not changed",
    "sign in with «{h40}» for now",
    "use «{h20}» here",
    "git clone https://«{h40}»@example.com/shop.git",
)
VARIATIONS = (
    *BY_LOOKS,
    "keytool -list -storepass «heron{d2}» -v",
    "CREATE USER app IDENTIFIED BY '«Otter#{d4}»';",
    'smtp.login("ops@example.com", "«Quartz{d4}!»")',
    "await form.getByLabel('Password').fill('«Juniper@{d3}»');",
    "broker_sub -u meter -P «acorn{d2}» -t all",
    "use «AGE-SECRET-KEY-1{A58}» here",
    "aws configure set aws_secret_access_key «{a19}/{a20}»",
    "use «IQoJb3JpZ2lu{a90}+{a90}==» here",
    "use «sk-ant-api03-{a40}_{a40}-{a12}» here",
    "use «sk-proj-{a30}_{a30}-{a30}» here",
    *(f"use «{prefix}{{a35}}» here" for prefix in ("AIza", "hf_", "ghp_", "npm_", "pypi-", "hvs.")),
    *(f"use «{prefix}{{a20}}» here" for prefix in ("glpat-", "sk_live_")),
    "use «SG.{a22}.{a43}» here",
    "post to https://hooks.slack.com/services/«T{A8}/B{A8}/{a24}» on failure",
    "AccountName=shop;AccountKey=«{a86}==»",
    "«eyJ{a20}.eyJ{a40}.{a43}» ran out",
    'curl -H "Authorization: Bearer «{a32}»" https://example.com',
    "API_TOKENS=«{a20},{a20}»",
    "«ASIA{A16}»",
    "AWS_SECRET_ACCESS_KEY=«{a20}+{a19}»",
    '"SecretAccessKey": "«{a40}»",',
    "«AKIA{A16}» «{a30}/{a9}»",
    "aws_session_token = «FwoGZXIvYXdz{a120}/{a60}=»",
    *(f"key «{prefix}{{a48}}»." for prefix in ("sk-", "sk-svcacct-", "sk-ant-oat01-")),
    *(f"(«{prefix}_{{a36}}»)" for prefix in ("gho", "ghu", "ghs", "ghr")),
    "«github_pat_{a22}_{a59}»",
    "https://«ghp_{a36}»@example.com/shop.git",
    "first line\\n«ghp_{a36}»\\nnext line",
    "\x1b[32m«ghp_{a36}»\x1b[0m",
    "密钥是«sk-{a48}»。",
    *(f"«{prefix}-1-{{d12}}-{{a32}}»" for prefix in ("xoxp", "xoxa", "xapp")),
    *(f"`«{prefix}_{{a32}}»`" for prefix in ("rk_live", "sk_test", "whsec")),
    "https://shop.example.com/a.txt?sv=2024-11-04&sig=«{a30}%2B{a12}%3D»&sp=r",
    *(
        f"«-----BEGIN {kind} {{PRIVATE}} KEY-----\r\n{{a64}}\r\n{{a12}}\r\n"
        f"-----END {kind} {{PRIVATE}} KEY-----» is the old one"
        for kind in ("RSA", "EC", "OPENSSH", "ENCRYPTED")
    ),
    "«-----BEGIN PGP {PRIVATE} KEY BLOCK-----\nVersion: 2\n\n{a64}\n={a4}\n"
    "-----END PGP {PRIVATE} KEY BLOCK-----»",
    "«-----BEGIN RSA {PRIVATE} KEY-----\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,{A32}\n\n"
    "{a64}\n{a12}»\nThat is all there is.",
    '{"pem": "«-----BEGIN {PRIVATE} KEY-----\\n{a64}\\n{a20}\\n-----END {PRIVATE} KEY-----»\\n"}',
    '{"pem": "«-----BEGIN {PRIVATE} KEY-----\\n{a64}\\n{a64}»',
    "«-----BEGIN EC {PRIVATE} KEY----- {a64} {a64}» on one line",
    "redis://:«{a12}»@cache:6379/0",
    "amqp://ops@example.com:«{a8}%21»@queue",
    "mongodb+srv://app:«{a8}/{a8}»@example.com",
    "see https://example.com/hook?token=«{a16}».",
    "https://example.com/map?key=«{a24}»#top",
    "authorization: basic «{a22}==»",
    '{"Authorization": "Bearer «{a12}.{a12}»"}',
    "Set-Cookie: «session={a24}; Path=/»; HttpOnly",
    "Cookie: «{a32}»",
    "set password: «swordfish» in the config",
    "PGPASSWORD=«{a10}» psql -h db",
    "POSTGRES_PASSWORD=«swordfishes»",
    "db:\n  password: «swordfishes»\n  port: 5432",
    "secrets: password: «{a12}»",
    'Password = "«{a8} {a8}»"',
    '{"user":"app","clientSecret":"«{a16}»","port":1}',
    '{\\"api_key\\": \\"«{a16}»\\"}',
    "connect(host, passwd='«{a10}»', port=1)",
    'const apiKey: string = "«{a16}»";',
    'token := "«{a16}»"',
    "'private_key' => '«{a16}»',",
    'os.environ["API_KEY"] = "«{a16}»"',
    "SECRET_KEY_BASE: «{a24}»",
    "after that commit the key is «{h40}»",
    "X-Api-Key: «{a24}»",
    "**Password:** «{a8}#{a4}»",
    "API key: “«{a16}»”",
    "//registry.example.com/:_authToken=«{a24}»",
    "<password>«{a12}»</password>",
    "login --token=«{a16}» --quiet",
    "login --db-password '«{a8} {a4}»'",
    "mysqldump -uroot -p'«{a12}»' shop",
    "sshpass -p «{a12}» ssh deploy@example.com",
    'curl -X POST --user "deploy:«{a12}»" https://example.com',
    "The password is «{a8}42».",
    'my password is "«horse staple {a8}»" for now',
    "I changed the admin password to «{a8}9x» today",
    "log in with password «{a8}9x» and wait",
    "the shared value «{h32}» opens it",
    "The password is «Summer-2031».",
    "DB_PASSWORD=«correct.horse.staple»",
    "wallet 0x«{h64}»",
)


class Planted(NamedTuple):
    text: str
    redacted: str  # the text with a bare `[redacted]` for each secret
    needles: tuple[str, ...]  # the random stretches of its secrets


def build(example: str, seed: int = 0) -> Planted:
    """Fill in an example written as `Rule.example` describes."""
    generator = random.Random(f"{seed}{example}")
    needles = []

    def fill(slot):
        alphabet, length = ALPHABETS[slot[1]], int(slot[2])
        characters = generator.choices(alphabet, k=length)
        # A letter, a digit and a letter, so that no draw happens to read as a word or a number.
        characters[1:4] = (
            alphabet[11 % len(alphabet)],
            generator.choice("3579"),
            alphabet[-23 % len(alphabet)],
        )
        if length >= 8:
            needles.append("".join(characters))
        return "".join(characters)

    marked = re.sub(r"\{([aAhd])(\d+)\}", fill, example).replace("{PRIVATE}", "PRIVATE")
    secrets = re.findall("«(.*?)»", marked, re.DOTALL)
    redacted = re.sub("«.*?»", "[redacted]", marked, flags=re.DOTALL)
    return Planted(re.sub("[«»]", "", marked), redacted, tuple(needles or secrets))


def every_shape(seed: int = 0) -> list[Planted]:
    return [build(example, seed) for example in (*(rule.example for rule in RULES), *VARIATIONS)]


def missed(redactor, sentence: str, alphabet: str, length: int, draws: int) -> list[str]:
    """The random values, put for `{}` in the sentence, of which 8 characters in a row are left."""
    generator = random.Random(f"{sentence}{alphabet}{length}")
    values = ("".join(generator.choices(KEY_ALPHABETS[alphabet], k=length)) for _ in range(draws))
    return [
        value
        for value in values
        for left in [redactor.redact(sentence.replace("{}", value)).text]
        if any(value[start : start + 8] in left for start in range(length - 7))
    ]


def leaks(planted: list[Planted], *folders: Path) -> list[tuple[Path, str]]:
    """Each file that holds a planted secret, in any letter case, with the text that leaked."""
    return [
        (path, each.text)
        for path, stored in contents(*folders).items()
        for content in [_unpacked(stored).lower()]
        for each in planted
        if any(needle.lower().encode() in content for needle in each.needles)
    ]


def _unpacked(content: bytes) -> bytes:
    with suppress(zlib.error):  # only snapshots are compressed
        return zlib.decompress(content)
    return content
