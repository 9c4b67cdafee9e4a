"""Random nested workflows that pass the publish gate. One seed always gives the same ones.

    case = generate(7)
    for dsl in case.definitions:
        runs.publish(dsl)
    runs.run(case.code, **case.input(0))

Every write says where it stands, so that what a tool was given can be checked without the journal:
`note_add` and `ring_bell` get `{"text": {"at": PATH, "text": VALUE}}`, where PATH is the step's as the trace
spells it. With `rows`, the same two keys also go to the form `rows`, which has a unique `sku` as well, and
the rows 1 (S1) and 2 (S2).
"""

from dataclasses import dataclass, replace
from itertools import count
from random import Random

from tests.support.dsl import call, each, echo, gate, node, parallel, script, tool, workflow

WORDS = ["red", "green", "blue"]
ANSWERS = ["hitl_approved", "ok"]
SHARED = ["a", "b", "doc", "list", *ANSWERS]
MAX_DEPTH = 3


@dataclass(frozen=True)
class Case:
    seed: int
    definitions: list[dict]
    """The definitions in the order in which to publish them. The last is the one to run."""

    @property
    def code(self):
        return self.definitions[-1]["id"]

    def input(self, number):
        """Return a random input, which may leave variables out and falsely claim that gates have approved."""
        random = Random(f"{self.seed} {number}")
        given = {
            "a": random.choice(WORDS),
            "b": random.choice([*WORDS, None]),
            "doc": {"name": random.choice(WORDS), "kind": random.choice(WORDS)},
            "list": random.choices(WORDS, k=random.randint(0, 3)),
            "log": ["given"],
            "n": random.randint(0, 2),
        }
        for name in (variable["key"] for variable in self.definitions[-1]["variables"]):
            if name.startswith("ask") or name in ANSWERS:
                given[name] = "approved" if name.endswith("_confirmed") else True
        return {key: value for key, value in given.items() if random.random() < 0.8}


def generate(seed, *, rows=False):
    maker = Maker(seed, rows)
    maker.workflow(depth=0)
    return Case(seed, maker.definitions)


@dataclass(frozen=True)
class _Spot:
    """The position in the nesting at which a member is being generated."""

    depth: int
    owned: list[str]
    """The shared variables that it may replace. No two branches of a parallel have the same one."""
    seen: list[str]
    """Paths that are worth reading. Members add their outputs."""
    answers: list[str]
    """The variables of the workflow's gates."""
    prefix: str = "{{$.at}}"


class Maker:
    def __init__(self, seed, rows):
        self.definitions = []
        self.seed, self.rows = seed, rows
        self.random = Random(seed)
        self.numbers = count(1)

    def pick(self, *options):
        return self.random.choice(options)

    def chance(self, probability):
        return self.random.random() < probability

    def id(self, kind):
        return f"{kind}{next(self.numbers)}"

    def workflow(self, depth):
        spot = _Spot(
            depth, SHARED, ["a", "b", "doc.name", "doc.kind", "list[0]", "bag.key", *ANSWERS], [*ANSWERS]
        )
        variables = [
            {"key": "at", "default": ""},
            {"key": "a", "default": self.pick(*WORDS)},
            {"key": "doc", "default": {"name": "plain", "kind": self.pick(*WORDS)}},
            {"key": "list", "default": WORDS[:2]},
            {"key": "n", "default": 1},
            {"key": "log", "merge": "append"},
            {"key": "bag", "merge": "merge"},
        ]
        code = self.id(f"w{self.seed}_")
        members, inputs = self.block(spot), " ".join(dict.fromkeys(["b", *spot.answers]))
        recovery = self.pick("forward", "forward", "compensate")
        self.definitions.append(
            workflow(*members, id=code, inputs=inputs, variables=variables, recovery=recovery)
        )
        return code, spot.seen

    # Blocks

    def block(self, spot):
        length = self.random.randint(2, 5) if spot.depth == 0 else self.random.randint(1, 3)
        members = [member for _ in range(length) for member in self.members(spot)]
        self.link(members)
        return members

    def link(self, members):
        """Add random forward edges, keeping every member and the end reachable."""
        ids, reached = [*(member["id"] for member in members), "END"], set()
        for position, member in enumerate(members):
            links, following = member["_links"], ids[position + 1]
            later = ids[position + 2 :] or ["END"]
            if member["type"] == "condition.rule":
                legs = [following, "FAIL" if self.chance(0.05) else self.pick(*later)]
                self.random.shuffle(legs)
                links["cases"] = {"yes": legs[0], "no": legs[1], "other": self.pick(following, *later)}
            elif following in reached and not member["type"].startswith("hitl") and self.chance(0.5):
                links["then"] = self.pick(*later)
            if self.chance(0.3 if member["id"].startswith(("boom", "sub")) else 0.12):
                links["on_error"] = self.pick(following, *later, *later, "FAIL")
                member["_spot"].seen.append(f"{member['id']}_error.code")
            reached |= {*links.get("cases", {}).values(), links.get("then"), links.get("on_error")}

    def members(self, spot):
        makers = {self.write: 5, self.gated: 5, self.compute: 3, self.condition: 2}
        if spot.depth < MAX_DEPTH:
            makers |= dict.fromkeys([self.parallel, self.iteration, self.sub_workflow], 2.5 - spot.depth)
        [make] = self.random.choices(list(makers), [max(weight, 0.5) for weight in makers.values()])
        made = make(spot)
        made = made if isinstance(made, list) else [made]
        return [member | {"_spot": spot} for member in made]

    def parallel(self, spot):
        node_id, number = self.id("both"), self.pick(2, 2, 3)
        owned = self.random.sample(spot.owned, len(spot.owned))
        inside = replace(spot, depth=spot.depth + 1)
        branches = [
            self.block(replace(inside, owned=owned[i::number], prefix=f"{spot.prefix}{node_id}[{i}]/"))
            for i in range(number)
        ]
        return parallel(node_id, *branches, **self.undo(spot, node_id, 0.1))

    def iteration(self, spot):
        node_id = self.id("loop")
        index, item = f"{node_id}_i", self.pick("item", "item", "a")
        keys = self.pick(
            {"itemsVar": "list", "itemVar": item},
            {"itemsVar": "list", "itemVar": item},
            {"times": self.pick(0, 1, 2, 2, "{{$.n}}")},
        )
        own = [index, *[item] * 3 * ("itemsVar" in keys)]
        prefix = f"{spot.prefix}{node_id}[{{{{$.{index}}}}}]/"
        inside = replace(spot, depth=spot.depth + 1, seen=[*spot.seen, *own], prefix=prefix)
        body = self.block(inside)
        if self.chance(0.35):
            keys["concurrency"] = self.pick(2, 3)
        elif self.chance(0.35):
            keys["until"] = [self.test(inside)]
        if self.chance(0.4):
            keys |= {"collect": self.value(inside), "outputVar": node_id}
            spot.seen.append(f"{node_id}[0]")
        spot.seen.extend(path for path in inside.seen if path not in [*own, *spot.seen] and path != "item")
        keys["onItemError"] = self.pick("fail", "continue")
        return each(node_id, body, indexVar=index, **keys, **self.undo(spot, node_id, 0.1))

    def sub_workflow(self, spot):
        node_id = self.id("sub")
        code, theirs = self.workflow(spot.depth + 1)
        given = {
            "a": self.value(spot),
            "b": self.value(spot),
            "doc": self.pick("{{$.doc}}", {"name": self.value(spot), "kind": "red"}),
            "list": self.pick("{{$.list}}", [], ["blue", self.value(spot)], None),
            "log": self.pick("{{$.log}}", None),
            "ok": self.pick(True, "{{$.ok?}}"),
        }
        inputs = {key: value for key, value in given.items() if self.chance(0.5)}
        inside = replace(spot, seen=theirs)
        outputs = {self.target(spot, f"{node_id}_{i}"): self.value(inside) for i in range(self.pick(0, 1, 2))}
        inputs["at"] = f"{spot.prefix}{node_id}/"
        return call(node_id, code, inputMap=inputs, outputMap=outputs, **self.undo(spot, node_id, 0.1))

    # Steps

    def write(self, spot, tool_id=None):
        if self.rows and tool_id is None and self.chance(0.4):
            return self.row(spot)
        tool_id = tool_id or self.pick(*["note_add"] * 7, "ring_bell")
        node_id = self.id(tool_id[:4])
        own_undo = tool_id == "note_add" and self.chance(0.2)
        keys = {"compensation": {"builtin": True}} if own_undo else self.undo(spot, node_id, 0.15)
        return tool(node_id, tool_id, self.signed(spot, node_id), **keys)

    def row(self, spot):
        node_id = self.id("row")
        data = {"at": spot.prefix + node_id, "text": f"<{self.placeholder(spot)}>"}
        if self.chance(0.5):
            return tool(node_id, "form_data_update", {"code": "rows", "pk": self.pick(1, 2), "data": data})
        data["sku"] = self.pick("S1", "S2", "S3", "S{{$.doc.kind}}")
        return tool(node_id, "form_data_create", {"code": "rows", "matchOn": ["sku"], "data": data})

    def undo(self, spot, node_id, probability):
        if not self.chance(probability):
            return {}
        tool_id = self.pick(*["note_add"] * 5, "ring_bell")
        args = self.signed(spot, f"{node_id}#undo")
        return {"compensation": {"compensate_ref": tool_id, "before_image": args}}

    def signed(self, spot, name):
        values = [self.value(spot), self.value(spot), self.pick("{{$.log}}", "{{$.doc}}", "{{$.bag}}")]
        return {"text": {"at": spot.prefix + name, "text": values}}

    def gated(self, spot):
        """Return a gate, perhaps a test of its answer, and mostly a write. Other steps may come between."""
        node_id = self.id("ask")
        answer = self.pick(*(name for name in ANSWERS if name in spot.owned), f"{node_id}_ok")
        keys = {"approveVar": answer, "onReject": self.pick("stop", "continue")}
        if self.chance(0.3):
            keys["timeout"] = 3600
        if self.chance(0.4):
            paths = ["a", "b", "doc.name", "doc.kind", "list"]
            keys["editable"] = [
                path for path in paths if path.split(".")[0] in spot.owned and self.chance(0.4)
            ]
        members = [gate(node_id, **keys, **self.undo(spot, node_id, 0.05))]
        spot.seen.append(answer)
        spot.answers.extend([answer, f"{node_id}_confirmed"])
        if keys["onReject"] == "continue":
            members.append(echo(self.id("read"), f"{{{{$.{node_id}_confirmed?}}}}"))
            if self.chance(0.25):
                members += self.members(spot)
            members.append(self.condition(spot, self.verdict(node_id, answer)))
        if self.chance(0.8):
            members.append(self.write(spot, self.pick("ring_bell", None)))
        return members

    def verdict(self, node_id, answer):
        return self.pick(
            {"var": answer, "op": "is_true"},
            {"var": answer, "op": "is_true"},
            {"var": answer, "op": "is_false"},
            {"var": f"{node_id}_confirmed", "op": "eq", "value": "approved"},
            {"var": f"{node_id}_confirmed", "op": "ne", "value": "rejected"},
        )

    def compute(self, spot):
        if self.chance(0.1):
            return script(self.id("boom"), "if (state.a !== 'red') throw new Error('boom'); return 1")
        if self.chance(0.15):
            return script(self.id("merge"), "return {key: state.a ?? null}", "bag")
        if "list" in spot.owned and self.chance(0.15):
            return script(self.id("turn"), "return [...state.list].reverse().slice(0, 2)", "list")
        node_id = self.id("set")
        out = self.target(spot, node_id)
        if out in ANSWERS:
            return script(node_id, "return true", out)
        if self.chance(0.5):
            return script(node_id, "return state.b ?? state.doc.kind", out)
        return echo(node_id, self.value(spot), out)

    def condition(self, spot, first=None):
        branches = [{"target": "yes", "conditions": [first or self.test(spot)]}]
        if self.chance(0.3):
            tests = [*branches[0].pop("conditions"), self.test(spot), self.test(spot)]
            items = [{"field": each.pop("var"), "operator": each.pop("op"), **each} for each in tests]
            inner = {"logic": self.pick("AND", "OR"), "items": items[1:]}
            branches[0]["conditionGroups"] = {"logic": self.pick("AND", "OR"), "items": [items[0], inner]}
        # One without this branch has a case too many, which is harmless.
        if self.chance(0.3):
            branches.insert(self.pick(0, 1), {"target": "other", "conditions": [self.test(spot)]})
        return node(self.id("pick"), "condition.rule", branches=branches, default="no")

    # Values

    def test(self, spot):
        return self.pick(
            {"var": self.pick("a", "doc.kind"), "op": self.pick("eq", "ne"), "value": self.value(spot)},
            {"var": self.pick("a", "doc.name"), "op": self.pick("eq", "ne"), "value": self.pick(*WORDS)},
            {"var": self.pick("b", "log", "bag.key", "list"), "op": self.pick("empty", "not_empty")},
            {"var": self.pick(*ANSWERS), "op": self.pick("is_true", "is_false")},
        )

    def target(self, spot, fresh):
        """Choose a variable to write."""
        name = self.pick(fresh, "log", *(name for name in spot.owned if name not in ("doc", "list")))
        spot.seen.extend([name] * (name == fresh))
        return name

    def placeholder(self, spot):
        return "{{$." + self.pick(*spot.seen) + "?" * self.chance(0.97) + "}}"

    def value(self, spot):
        text = f"{self.placeholder(spot)} and {self.placeholder(spot)}"
        return self.pick(self.pick(*WORDS), self.placeholder(spot), self.placeholder(spot), text)
