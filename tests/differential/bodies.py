"""Random statements that make tasks, groups and edges. They use the names that `programs.HELPERS` defines."""

from itertools import count
from textwrap import indent

from differential import slips

FLAGS = ("DAGCHECK_A", "DAGCHECK_B")


def block(head, lines):
    return [head, *(indent(line, "    ") for line in lines or ["pass"])]


def arguments(*parts):
    return ", ".join(part for part in parts if part)


class Dice:
    """The choices of one program."""

    def __init__(self, random, slips=0):
        self.random = random
        self.slips = slips  # how many are still to be planted
        self.flags = FLAGS[: random.choices((0, 1, 2), (70, 24, 6))[0]]  # the variables that it may read
        self._numbers = count()

    def name(self, stem):
        return f"{stem}{next(self._numbers)}"

    def pick(self, *choices):
        return self.random.choice(choices)

    def chance(self, share):
        return self.random.random() < share

    def maybe(self, share, text):
        return text if self.chance(share) else ""

    def duration(self):
        n = self.random.randint(1, 50)
        return self.pick(
            f"timedelta(minutes={n})", f"timedelta(hours=1, seconds={n})", f"SHORT * {n}", f"Tier.GOLD.limit({n})"
        )

    def defaults(self):
        return self.pick(
            "DEFAULTS",
            "settings.DEFAULTS",
            "{'retries': 2}",
            "{'execution_timeout': None}",
            f"{{'execution_timeout': {self.duration()}}}",
            f"{{**DEFAULTS, 'execution_timeout': {self.duration()}}}",
            f"{{'execution_timeout': {self.duration()}, **DEFAULTS}}",
            "DEFAULTS | {'owner': 'data'}",
            f"with_defaults(execution_timeout={self.duration()})",
            "deepcopy(DEFAULTS)",
        )

    def options(self):
        """Of one task."""
        timeout = self.maybe(0.25, f"execution_timeout={self.duration() if self.chance(0.8) else None}")
        return arguments(timeout, self.maybe(0.08, f"default_args={self.defaults()}"))

    def condition(self, flag):
        return self.pick(f"os.environ.get('{flag}') == '1'", f"os.getenv('{flag}')", f"'{flag}' not in os.environ")


class Body:
    """One block of a DAG's definition. Edges run from earlier nodes to later ones, unless a cycle is planted."""

    def __init__(self, dice, dag="", depth=0, flags=None):
        self.dice = dice
        self.dag = dag  # `dag=...` where no DAG is open
        self.depth = depth
        self.flags = dice.flags if flags is None else flags  # not yet tested by an enclosing block
        self.nodes = []  # the names of tasks, outputs and groups
        self.tasks = []
        self.outputs = []  # expressions
        self.is_mapped = False

    def lines(self, low=2, high=7):
        kinds = {self.operator: 8, self.edge: 12, self.loop: 3, self.assignment: 1, self.teardown: 1, self.mapped: 2}
        kinds |= {self.lookup: 2}
        if not self.dag:
            kinds |= {self.taskflow: 7, self.helper: 2}
        if self.depth < 2:
            kinds |= {self.group: 3, self.known_condition: 1, self.attempt: 0.7}
            kinds |= {} if self.dag else {self.group_function: 2.5}
            kinds |= {self.unknown: 3} if self.flags else {}
        lines = self.operator()
        for kind in self.dice.random.choices(list(kinds), list(kinds.values()), k=self.dice.random.randint(low, high)):
            lines += kind()
        if self.dice.slips and self.dice.chance(0.5):
            self.dice.slips -= 1
            lines += slips.among_tasks(self.dice, self.tasks[-1], self.dag)
        return lines + self.edge() + (self.mistake() if self.dice.chance(0.04) else [])

    def inner(self, sees_nodes=True, without=None):
        body = Body(self.dice, self.dag, self.depth + 1, tuple(flag for flag in self.flags if flag != without))
        body.is_mapped = self.is_mapped
        if sees_nodes:
            body.nodes, body.tasks, body.outputs = self.nodes[-2:], self.tasks[-2:], self.outputs[-2:]
        return body

    def bind(self, expression, *kinds):
        name = self.dice.name("n")
        for names in (self.nodes, *kinds):
            names.append(name)
        return [f"{name} = {expression}"]

    def value(self):
        """An argument, which may hold the output of an earlier task."""
        sources = [*self.outputs, *(f"{task}.output" for task in self.tasks), *(f"XComArg({t})" for t in self.tasks)]
        if not sources or self.dice.chance(0.25):
            return self.dice.pick("1", "'text'", "[1, 2]")
        a, b = self.dice.pick(*sources), self.dice.pick(*sources)
        return self.dice.pick(
            a, a, a, f"[{a}, {b}]", f"{{'k': ({a}, 1)}}", f"{a}.map(str)", f"{a}.zip({b})", f"f'{{{a}}}'"
        )

    def new_task(self, task_id=None):
        dice = self.dice
        name = dice.name("t")
        task_id = task_id or dice.pick(f"'{name}'", f"f'{{PREFIX}}_{name}'", f"slug('My {name}')", f"'%s-x' % '{name}'")
        given = arguments(f"task_id={task_id}", self.dag, dice.options())
        return dice.pick(
            f"EmptyOperator({given})",
            f"BashOperator({given}, bash_command='true')",
            f"PythonOperator({given}, python_callable=work, op_args=[{self.value()}])",
            f"PythonSensor({given}, python_callable=work, op_kwargs={{'x': {self.value()}}})",
            f"Load({given}, table={self.value()}, note={self.value()})",
            f"{dice.pick('Patient', 'Fixed', 'Prefixed', 'Named', 'shell')}({given})",
            f"EmptyOperator(**dict({given}))",
            f"make_task({arguments(task_id, self.dag, dice.options())})",
        )

    def operator(self):
        return self.bind(self.new_task(), self.tasks)

    def taskflow(self):
        dice, lines = self.dice, []
        function = dice.pick("extract", "extract", "transform", "timed", "logged", "probe")
        if dice.chance(0.3):
            function = dice.name("f")
            flavour = dice.pick("task", "task", "task.branch", "task.short_circuit", "task.bash", "task.sensor")
            given = arguments(
                dice.maybe(0.3, f"task_id='{dice.pick('extract', 'extract__3', 'step')}'"), dice.options()
            )
            lines = [f"@{flavour}({given})" if given else f"@{flavour}", f"def {function}(x=None, y=None): return x"]
        if dice.chance(0.3):
            task_id = dice.maybe(0.7, f"task_id='{dice.pick('step', dice.name('o'))}'")
            function += f".override({arguments(task_id, dice.options())})"
        given = arguments(self.value(), dice.maybe(0.3, f"y={self.value()}"))
        return lines + self.bind(f"{function}({given})", self.outputs)

    def mapped(self):
        dice = self.dice
        if self.is_mapped:
            return []
        source = dice.pick("['a', 'b']", *self.outputs, *(f"{task}.output" for task in self.tasks))
        given = arguments(f"task_id='{dice.name('m')}'", self.dag, dice.options())
        classic = dice.pick(
            f"BashOperator.partial({given}).expand(bash_command={source})",
            f"Load.partial({given}, table={self.value()}).expand(note={source})",
            f"Load.partial({given}).expand_kwargs([{{'table': {self.value()}}}])",
        )
        if self.dag or dice.chance(0.4):
            if dice.chance(0.2) and not self.dag:  # it belongs where `partial` was called
                partial = dice.name("p")
                expansion = self.bind(f"{partial}.expand(bash_command={source})", self.tasks)
                return [
                    f"{partial} = BashOperator.partial({given})",
                    *block(f"with TaskGroup('{dice.name('g')}'):", expansion),
                ]
            return self.bind(classic, self.tasks)
        call = dice.pick(
            f"expand(x={source})", f"partial(y={self.value()}).expand(x={source})", "expand_kwargs([{'x': 1}])"
        )
        return self.bind(f"{dice.pick('extract', 'timed')}.{call}", self.outputs)

    def edge(self):
        if len(self.nodes) < 2:
            return []
        dice = self.dice
        chosen = sorted(dice.random.sample(range(len(self.nodes)), min(len(self.nodes), dice.pick(2, 3, 4))))
        nodes = [self.nodes[index] for index in chosen]
        a, b, rest, every = nodes[0], nodes[-1], f"[{', '.join(nodes[1:])}]", ", ".join(nodes)
        forms = [
            " >> ".join(nodes),
            " << ".join(reversed(nodes)),
            f"{a} >> {rest}",
            f"{rest} << {a}",
            f"({', '.join(nodes[:-1])},) >> {b}",
            f"{a}.set_downstream({rest})",
            f"{b}.set_upstream({a})",
            f"chain({every})",
            f"chain(*[{a}, {rest}])",
            f"chain_linear([{a}], {rest})",
            f"cross_downstream([{a}], {rest})",
            f"reduce(lambda x, y: x >> y, [{every}])",
            f"in_order({every})",
            dice.pick(f"{a} >> Label('l') >> {rest}", f"{b} << Label('l') << {a}", f"chain({a}, Label('l'), {b})"),
            f"[{', '.join(nodes[:-1])}] >> Label('l') >> {b}",
        ]
        if len(nodes) == 4:
            pairs = f"[{a}, {nodes[1]}], [{nodes[2]}, {b}]"
            forms += [f"chain({pairs})", f"chain_linear({pairs})", f"cross_downstream({pairs})"] * 2
        return [dice.pick(*forms)]

    def loop(self):
        dice = self.dice
        item, stem, last = dice.name("i"), dice.name("s"), self.nodes[-1]
        source = dice.pick(
            "range(3)", "TABLES", "sorted(set(TABLES))", "REGIONS", "(t.name for t in SOURCES if t.is_on)",
            "[tier.value for tier in Tier]", "pairs()", "read_json('tables.json')['tables']", "TABLES[::-1][:2]",
            "sorted(REGIONS, key=lambda key: -REGIONS[key])", "dict.fromkeys(TABLES * 2)", "filter(None, ['', 'a'])",
            "map('-'.join, product('ab', 'c'))", "[n for n in range(7) if n % 3 == 1]", "'a, b'.split(', ')",
            "Spec._fields", "Plan().steps", "Weekly().steps", "sorted({*TABLES} - {'users'})",
        )  # fmt: skip
        task = self.new_task(f"f'{stem}_{{{item}}}'")
        if not self.dag and dice.chance(0.3):
            task = dice.pick(f"extract({item})", f"timed.override(task_id=f'{stem}_{{{item}}}')({self.value()})")
        if dice.chance(0.05):  # in no fixed order
            return block(f"for {item} in set(TABLES):", [f"{last} >> {task}"])
        return dice.pick(
            [f"{stem} = list({source})", *block(f"while {stem}:", [f"{item} = {stem}.pop()", f"{task} << {last}"])],
            block(f"for {item} in {source}:", [f"{last} >> {task}"]),
            [f"{stem} = {last}", *block(f"for {item} in {source}:", [f"{stem} = {stem} >> {task}"])],
            [f"{last} >> [{task} for {item} in {source}]"],
            [f"{stem} = {{{item}: {task} for {item} in {source}}}", f"chain({last}, *{stem}.values())"],
            [
                f"{stem} = []",
                *block(
                    f"for k, {item} in enumerate({source}):",
                    [f"if k == 1: {dice.pick('continue', 'break', 'pass')}", f"{stem}.append({task})"],
                ),
                f"for a, b in zip({stem}, {stem}[1:]): a >> b",
            ],
        )

    def assignment(self):
        dice, task = self.dice, self.dice.pick(*self.tasks)
        return dice.pick(
            [f"{task}.execution_timeout = {dice.duration()}"],
            [f"{task}.dag.get_task({task}.task_id).execution_timeout = {dice.duration()}"],
            [f"for each in {task}.dag.tasks: each.execution_timeout = each.execution_timeout or {dice.duration()}"],
            [f"{task}.dag.default_args['execution_timeout'] = {dice.duration()}"],
            [f"DEFAULTS['execution_timeout'] = {dice.duration()}"],
            [f"{task}.dag.leaves >> {self.new_task()}"] if dice.chance(0.3) else [],
            [f"{task} >> EmptyOperator(task_id='{dice.name('late')}')"] if self.dag and not self.depth else [],
        )

    def lookup(self):
        """Code that asks the DAG what it holds so far."""
        dice, name = self.dice, self.dice.name("q")
        task = dice.pick(*self.tasks)
        dag, new = f"{task}.dag", f"EmptyOperator({arguments(f'task_id={name!r}', self.dag)})"
        groups = [node for node in self.nodes if node.startswith("g")]
        group = dice.pick(f"{dag}.task_group", f"{task}.task_group", *groups, *groups)
        counted = dice.pick(
            f"{dag}.tasks", f"{dag}.roots", f"{task}.downstream_list", f"{group}.leaves", f"list({group})"
        )
        return dice.pick(
            [f"EmptyOperator({arguments(f'task_id={name!r} + str(len({counted}))', self.dag)})"],
            [f"{group}.{dice.pick('leaves', 'roots')} >> {new}"],
            [f"[t for t in {dag}.tasks if not t.downstream_list] >> {new}"],
            [f"{name} = {dag}.tasks", f"{name}[-1] >> {new}"],
            [f"{dag}.set_dependency({task}.task_id, {new}.task_id)"],
            block("for _ in 'ab':", [f"if not any(t.endswith('{name}') for t in {dag}.task_ids): {new}"]),
            block("for _ in 'ab':", [*block("try:", [new]), *block("except Exception:", [])]),
            [*block("try:", [f"{dag}.get_task('{name}')"]), *block("except Exception:", [new])],
            [f"if isinstance({self.nodes[-1]}, {dice.pick('TaskGroup', 'BaseOperator', 'XComArg', 'list')}): {new}"],
            [f"if {dag}.has_task('extract'): {dag}.task_dict['extract'] >> {new}"],
            [f"Load({arguments(f'task_id={name!r}', self.dag)}).table = {self.value()}"],
        )

    def teardown(self):
        dice = self.dice
        first, middle, last = (dice.name("u") for _ in range(3))
        makers = [f"EmptyOperator({arguments(f'task_id={name!r}', self.dag)})" for name in (first, middle, last)]
        lines = [f"{name} = {maker}" for name, maker in zip((first, middle, last), makers, strict=True)]
        self.nodes.append(middle)
        forms = [
            [*lines, f"{first} >> {middle} >> {last}.as_teardown(setups={first})"],
            [*lines, f"{first}.as_setup() >> {middle} >> {last}.as_teardown()", f"{first} >> {last}"],
        ]
        if not self.dag:
            function = "clean" if dice.chance(0.3) else f"clean.override(task_id='{last}')"
            forms.append([lines[1], f"({first} := prepare()) >> {middle} >> {function}({first})"])
        if dice.chance(0.15):
            return [lines[0], lines[2], *block(f"with {last}.as_teardown(setups={first}):", [lines[1]])]
        return dice.pick(*forms)

    def helper(self):
        name = self.dice.name("h")
        return self.bind(
            self.dice.pick(f"stage('{name}')", f"Stage('{name}', TABLES)", f"Builder('{name}').add('a').add('b').last")
        )

    def group_options(self):
        return arguments(
            self.dice.maybe(0.15, "prefix_group_id=False"), self.dice.maybe(0.3, f"default_args={self.dice.defaults()}")
        )

    def group(self):
        dice, name = self.dice, self.dice.name("g")
        label = "'part', add_suffix_on_collision=True" if dice.chance(0.15) and not self.dag else f"'{name}'"
        group = f"TaskGroup({arguments(dice.pick('', 'group_id=') + label, self.dag, self.group_options())})"
        if dice.chance(0.2):
            tasks = [
                f"EmptyOperator({arguments(f'task_id={dice.name(name)!r}', self.dag)}, task_group={name})" for _ in "ab"
            ]
            lines = [f"{name} = {group}", dice.pick(" >> ", "; ").join(tasks)]
        else:
            inner = self.inner(sees_nodes=dice.chance(0.4))
            lines = block(f"with {group} as {name}:", [] if dice.chance(0.04) else inner.lines(0, 3))
            if inner.tasks and dice.chance(0.15) and len(lines) > 2:  # an edge that leaves from inside the group
                return lines + self.bind(inner.tasks[-1])
        self.nodes.append(name)
        return lines

    def group_function(self):
        dice, name = self.dice, self.dice.name("g")
        inner, is_mapped = self.inner(sees_nodes=False), not self.is_mapped and dice.chance(0.25)
        inner.is_mapped |= is_mapped
        body = [*inner.lines(0, 2), dice.pick("transform(x)", "extract(x) >> transform(1)", "pass")]
        body += [f"return {inner.nodes[-1]}"] if dice.chance(0.3) else []
        given = arguments(dice.maybe(0.3, dice.pick("", "group_id=") + f"'{name}_id'"), self.group_options())
        given = f"group_id={given}" if given.startswith("'") and dice.chance(0.8) else given
        lines = [f"@task_group({given})" if given else "@task_group", *block(f"def {name}(x):", body)]
        if is_mapped:
            return lines + self.bind(f"{name}.expand(x={dice.pick('[1, 2]', *self.outputs)})")
        for _ in range(1 if "prefix_group_id" in given else dice.pick(1, 1, 2, 2 if self.depth else 3)):
            override = dice.maybe(0.25, f".override(group_id='{dice.name('r')}')")
            lines += self.bind(f"{name}{override}({self.value()})")
        return lines

    def known_condition(self):
        test = self.dice.pick(
            "'orders' in TABLES", "PREFIX.startswith('x')", "len(REGIONS) > 1", "__name__ == '__main__'"
        )
        return block(f"if {test}:", self.inner().lines(0, 1)) + block("else:", self.inner().lines(0, 1))

    def attempt(self):
        dice, name = self.dice, self.dice.name("v")
        risky, error = dice.pick(
            ("REGIONS['mars']", "KeyError"), ("REGIONS['eu']", "KeyError"), ("int('x')", "ValueError"),
            ("checked(-1)", "Exception"), ("checked(4)", "ValueError"), ("TABLES[9]", "(IndexError, KeyError)"),
            *((f"int(os.environ['{flag}'])", "KeyError") for flag in self.flags),
        )  # fmt: skip
        lines = [*block("try:", [f"{name} = {risky}"]), *block(f"except {error}:", [f"{name} = 7"])]
        given = arguments(f"task_id='{name}'", self.dag, f"execution_timeout=timedelta(minutes={name})")
        if dice.chance(0.25):
            lines[2:2] = [f"    {self.nodes[-1]} >> {self.new_task()}"]
        return lines + self.bind(f"EmptyOperator({given})", self.tasks)

    def unknown(self):
        dice, flag = self.dice, self.dice.pick(*self.flags)
        test, last, name = dice.condition(flag), self.nodes[-1], dice.name("c")
        items = f"os.environ.get('{flag}', 'p,q,r').split(',')"

        def arm():
            return self.inner(without=flag).lines(0, 1)

        def either():
            first, second = self.new_task(f"'{name}'"), self.new_task(dice.pick(f"'{name}'", None))
            self.nodes.append(name)
            return block(f"if {test}:", [f"{name} = {first}"]) + block("else:", [f"{name} = {second}"])

        def alike():
            body = self.inner(without=flag)
            lines = body.lines(0, 2)
            other = lines + (body.edge() if dice.chance(0.3) else [])
            self.nodes.append(name)
            function = [*block(f"if {test}:", [*lines, f"return {body.nodes[-1]}"]), *other, f"return {body.nodes[-1]}"]
            return [*block(f"def make_{name}():", function), f"{name} = make_{name}()"]

        def repeated():
            task = self.new_task(f"'{name}' + each") if self.dag or dice.chance(0.5) else "extract(each)"
            made = f"{name} = [{task} for each in {items}]"
            return dice.pick(
                [f"{name} = {last}", *block(f"for each in {items}:", [f"{name} = {name} >> {task}"])],
                [made, f"for k in range(len({name}) - 1): {name}[k] >> {name}[k + 1]"],
                [made, f"for a, b in zip({name}, {name}[1:]): a >> b"],
                [made, f"chain({last}, *{name})"],
                [made, f"{last} >> {name}"],
            )

        timeout = f"execution_timeout={dice.duration()} if {test} else None"
        given, source = arguments(f"task_id={name!r}", self.dag), f"{self.tasks[0]}.output"
        return dice.pick(
            lambda: block(f"if {test}:", arm()),
            lambda: block(f"if {test}:", arm()) + block("else:", arm()),
            either,
            alike,
            alike,
            repeated,
            lambda: self.bind(self.new_task(f"'{name}' + os.getenv('{flag}', 'x')"), self.tasks),
            lambda: self.bind(f"EmptyOperator({given}, {timeout})", self.tasks),
            lambda: block(f"if {test}:", self.assignment()),
            lambda: block(f"if {test}:", self.edge()),
            lambda: [
                f"{name} = [{last}]",
                f"if {test}: {name}.append({self.new_task()})",
                f"chain(*{name}, {self.new_task()})",
            ],
            lambda: [
                f"{name} = {last}",
                f"if {test}: {name} = {name} >> {self.new_task()}",
                f"{name} >> {self.new_task()}",
            ],
            lambda: [
                f"{name} = {{}}",
                f"if {test}: {name}['execution_timeout'] = {dice.duration()}",
                f"EmptyOperator({given}, **{name})",
            ],
            lambda: block(f"with TaskGroup({arguments(f'{name!r} + os.getenv({flag!r}, str(0))', self.dag)}):", arm()),
            lambda: block(f"with TaskGroup({arguments(repr(name), self.dag)}) if {test} else nullcontext():", arm()),
            lambda: block("for _ in 'a':", [f"if {test}: continue", *arm()]),
            lambda: [f"Load({given}, table={self.value()} if {test} else None)"],
            lambda: [] if self.is_mapped else [f"Load.partial({given}).expand(note={source} if {test} else [1])"],
        )()

    def mistake(self):
        dice, first, last, name = self.dice, self.nodes[0], self.nodes[-1], self.dice.name("x")

        def empty(task_id, extra=""):
            return f"EmptyOperator({arguments(f'task_id={task_id!r}', self.dag, extra)})"

        return dice.pick(
            [empty(name), empty(name)],
            [f"for _ in TABLES: {empty(name)}"],
            [f"TaskGroup({arguments(repr(name), self.dag)})", empty(name)],
            [f"TaskGroup({arguments(repr(name), self.dag)})"] * 2,
            [
                empty(name),
                *block(
                    f"with TaskGroup({arguments(repr(name + 'g'), self.dag)}):",
                    [f"TaskGroup({arguments(repr(name), self.dag)})"],
                ),
            ],
            [f"{first} >> {last} >> {first}"],
            [f"chain({last}, {empty(name)}, {first}, {last})"],
            [f"{last} >> {last}"],
            [f"Load.partial({arguments(f'task_id={name!r}', self.dag)}, note=1).expand(note=[1])"],
            [] if self.dag else ["extract.expand(x=[1])"],  # a mistake only in a mapped group
            [empty(dice.pick("a b", "a/b", "", "x" * 251))],
            [f"TaskGroup({arguments(repr('a.b'), self.dag, self.group_options())})"],
            [empty(name, dice.pick("execution_timeout=60", "retrys=1", "catchup=False", "task_concurrency=1"))],
            [f"[{first}] >> [{last}]"],
            [f"chain([{first}], [{last}, {empty(name)}])"],
            [f"{self.tasks[-1]} >> EmptyOperator(task_id='{name}', dag=DAG('{name}'), task_group=None)"]
            if not self.depth
            else [],
        )
