"""Reads the table of forms in src/ptx/forms, and writes instructions from it at random."""

import random
import re
from dataclasses import dataclass, replace
from pathlib import Path

TABLE = Path(__file__).resolve().parents[2] / "src/ptx/forms"
TYPE = re.compile(r"[bus]\d+(x2)?|b?f(16|32|64)(x2)?|tf32|pred|u?e\dm\d(x\d)?")
OPERAND = re.compile(r"(.)(?::(\w+))?(?:\*([\w%]+))?(?:=([^/@]+))?(?:/([^@]+))?@?(.*)")
REGISTER_TYPES = "pred b8 b16 b32 b64 u16 u32 u64 s16 s32 s64 f16 f16x2 f32 f64".split()
# The first version of each target, in tenths.
TARGETS = {
    "20": 23, "30": 30, "35": 31, "50": 40, "53": 42, "60": 50, "61": 50, "70": 60, "72": 61,
    "75": 63, "80": 70, "86": 71, "89": 78, "90": 78, "90a": 80, "100": 86, "100a": 86,
    "100f": 88, "103a": 88, "103f": 88, "110a": 90, "110f": 90, "120": 87, "120a": 87,
    "120f": 88, "121a": 88,
}  # fmt: skip
VERSIONS = [23, 30, 31, 32, *range(40, 44), 50, *range(60, 66), *range(70, 79), *range(80, 89), 90]
ODD_OPERANDS = [
    "1", "-3", "300", "1.5", "0f3F800000", "0d3FF0000000000000", "_", "%tid.x", "%clock64",
    "in_global", "in_shared", "here", "nowhere", "[%b64_0]", "[%b32_0+4]", "[%f32_0]",
    "[in_global]", "[in_shared+8]", "[16]", "!%pred_0", "-%b32_0", "{%b32_0, %b32_1}",
    "{%b32_0}", "%b32_0|%pred_1", "%b32_0.b1",
]  # fmt: skip


@dataclass(frozen=True)
class Row:
    name: str
    slots: list[str]
    operands: list[str]
    rules: list[str]


@dataclass(frozen=True)
class Case:
    """One instruction, and the header under which it is tried."""

    name: str
    modifiers: tuple[str, ...]
    operands: tuple[str, ...]
    version: int
    target: str
    mutation: str = "none"

    def text(self) -> str:
        return f"{'.'.join((self.name, *self.modifiers))} {', '.join(self.operands)};"


def read_rows() -> list[Row]:
    def shapes(found: re.Match[str]) -> str:
        step = int(found[1])
        return "|".join(f"m64n{n}{found[2]}={n}" for n in range(step, 257, step))

    macros: dict[str, str] = {}
    rows = []
    for part in "arithmetic conversion memory synchronization matrix texture".split():
        text = (TABLE / f"{part}.cpp").read_text().split('R"(')[1].split(')"')[0]
        for line in text.replace("|\n  ", "|").replace("\n  ", " ").splitlines():
            if not line or line.startswith("#"):
                continue
            macro, _, line = line.rpartition(" = ")
            line = re.sub(r"\$\w+", lambda found: macros[found[0]], line)
            line = re.sub(r"m64n\{(\d+)\}(k\d+)", shapes, line)
            if macro:
                macros[macro] = line
                continue
            pattern, operands, rules = (part.split() for part in (line + ";").split(";")[:3])
            rows += [Row(name, pattern[1:], operands, rules) for name in pattern[0].split("|")]
    return rows


def bare(choice: str) -> str:
    return re.split(r"[=#@?]", choice)[0]


def bits_of(name: str) -> int:
    numbers = [int(number) for number in re.findall(r"\d+", name)]
    lanes = numbers[-1] if "x" in name else 1
    return lanes * (4 if "e2m1" in name else 8 if "m" in name else numbers[0])


class Generator:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.rows = read_rows()
        self.families: dict[str, list[Row]] = {}
        for row in self.rows:
            self.families.setdefault(row.name.split(".")[0], []).append(row)
        self.words = {
            family: sorted({bare(c) for row in rows for s in row.slots for c in s.split("|")})
            for family, rows in self.families.items()
        }
        self.all_words = sorted({word for words in self.words.values() for word in words})
        self.all_words = [word for word in self.all_words if not word.startswith("m64")]
        self.types = [word for word in self.all_words if TYPE.fullmatch(word)]

    def register(self, name: str) -> str:
        if name in ("any", "b128"):
            return "%b32_0" if name == "any" else "%b128_0"
        if name != "pred" and (name not in REGISTER_TYPES or self.random.random() < 0.4):
            name = f"b{min(max(bits_of(name), 8), 64)}"
        return f"%{name}_{self.random.randrange(8)}"

    def operand(self, spec: str, chosen: list[str]) -> str | None:
        found = OPERAND.fullmatch(spec)
        assert found, spec
        kind, name, count, values, flags, condition = found.groups("")
        names = [bare(choice) for choice in chosen]
        if condition and not set(condition.split("|")) & set(names):
            return None
        if "?" in flags and self.random.random() < 0.5:
            return None
        if kind == "m":
            offset = self.random.choice(["", "+16"]) if name != "u64" else ""
            return f"[%{'b32' if name == 'b32' else 'b64'}_0{offset}]"
        if kind in "lk_":
            return {"l": "here", "k": "list", "_": "_"}[kind]
        types = [word for word in names if TYPE.fullmatch(word)] + ["b32"] * 3
        if name == "w":
            name = f"{types[0][0]}{2 * bits_of(types[0])}"
        elif len(name) < 2:
            name = types[int(name or 0)]
        if kind == "i" or (values and self.random.random() < 0.5):
            return self.random.choice(re.split(r",|(?<=\d)-", values or "1,8"))
        length = self.length(count, chosen)
        if length is not None:
            vector = "{" + ", ".join(self.register(name) for _ in range(length)) + "}"
            return f"[%b64_0, {vector}]" if kind in "tT" else vector
        if kind in "ax" and name[0] in "bus" and name[1] != "f" and self.random.random() < 0.15:
            return "32"
        text = self.register(name)
        if "&" in flags:
            return f"{text}|%pred_7"
        for flag, form in (("!", "!{}"), ("|", "{}|%pred_7"), ("_", "_")):
            if flag in flags and self.random.random() < 0.15:
                return form.format(text)
        return text

    @staticmethod
    def length(count: str, chosen: list[str]) -> int | None:
        text = " ".join(chosen)
        if count in ("g", "0"):
            return int(re.findall(r"#(\d+)", text)[0])
        if not count.startswith("n"):
            return int(count) if count else None
        product = None
        for factor in re.findall(r"=(\d+)", text):
            product = (product or 1) * int(factor)
        return product and product // int(count[2:] or 1)

    def fresh(self) -> Case:
        """An instruction that fills the slots of a row, but may break the row's rules."""
        row = self.random.choice(self.rows)
        chosen = [
            self.random.choice(slot.rstrip("?").split("|"))
            for slot in row.slots
            if not slot.endswith("?") or self.random.random() < 0.4
        ]
        operands = (self.operand(spec, chosen) for spec in row.operands)
        needs = " ".join(chosen + row.rules)
        target = self.random.choice(["100a", "100a", "90a", "120a"])
        for family, member in (("sm_90a", "90a"), ("sm_120", "120a"), ("reducing", "103a")):
            target = member if f"/{family}" in needs else target
        target = "100a" if re.search("/(tensor|sm_100|shifting|stochastic)", needs) else target
        return Case(row.name, tuple(map(bare, chosen)), tuple(filter(None, operands)), 90, target)

    def mutate(self, case: Case) -> Case:
        pick = self.random.choice
        modifiers, operands = list(case.modifiers), list(case.operands)
        at = self.random.randrange(len(modifiers) or 1)
        place = self.random.randrange(len(operands) or 1)
        related = self.words[case.name.split(".")[0]] or self.all_words
        typed = [i for i, word in enumerate(modifiers) if TYPE.fullmatch(word)] or [len(modifiers)]
        mutation = pick(
            "header header add-modifier add-stranger drop-modifier change-modifier swap-modifiers "
            "change-type add-operand drop-operand operand-type operand-kind".split()
        )
        if mutation == "header":
            target = pick(list(TARGETS))
            versions = [version for version in VERSIONS if version >= TARGETS[target]]
            version = pick([versions[0], pick(versions), 90])
            return replace(case, version=version, target=target, mutation=mutation)
        if mutation in ("add-modifier", "add-stranger"):
            modifiers.insert(at, pick(related if mutation == "add-modifier" else self.all_words))
        elif mutation in ("drop-modifier", "change-modifier"):
            modifiers[at : at + 1] = [pick(related)] if mutation == "change-modifier" else []
        elif mutation == "swap-modifiers":
            modifiers[at : at + 2] = reversed(modifiers[at : at + 2])
        elif mutation == "change-type":
            at = pick(typed)
            modifiers[at : at + 1] = [pick(self.types)]
        elif mutation == "add-operand":
            operands.append(pick([*operands[-1:], "%b32_0", "1"]))
        elif mutation == "drop-operand":
            del operands[place : place + 1]
        elif mutation == "operand-type" and operands:
            name = pick(REGISTER_TYPES)
            operands[place] = re.sub(r"%\w+_(?=\d)", f"%{name}_", operands[place])
        else:
            operands[place : place + 1] = [pick(ODD_OPERANDS)]
        return Case(
            case.name, tuple(modifiers), tuple(operands), case.version, case.target, mutation
        )

    def cases(self, count: int) -> list[Case]:
        """A quarter are as the table gives them, and the rest have one mutation."""
        made = (self.mutate(self.fresh()) if i % 4 else self.fresh() for i in range(count))
        return list(dict.fromkeys(made))
