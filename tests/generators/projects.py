"""Projects for each generator, with the graphs that its latest release builds from them."""

from typing import NamedTuple

MODULES = {"2": "airflow.operators", "3": "airflow.providers.standard.operators"}


class Sample(NamedTuple):
    files: dict  # OPS stands for the package of Airflow's own operators
    graphs: dict  # by DAG id, each task with those that follow it

    def for_airflow(self, version):
        return {path: text.replace("OPS", MODULES[version[0]]) for path, text in self.files.items()}


STEPS = """
    def fetch(): return [1]
    def double(number, factor=2): return number * factor
    def alert(context): pass
"""

DAG_FACTORY_FILE = Sample(
    {
        "dags/load.py": """
            # Airflow DAGs
            from pathlib import Path
            import steps
            from dagfactory import load_yaml_dags
            load_yaml_dags(globals(), config_filepath=str(Path(__file__).parent / "farm" / "harvest.yml"))
        """,
        "dags/steps.py": STEPS,
        "dags/defaults.yml": """
            default_args:
              start_date: 2024-01-01
              execution_timeout: {__type__: datetime.timedelta, hours: 1}
        """,
        "dags/farm/defaults.yml": "default_args: {execution_timeout: {__type__: datetime.timedelta, hours: 2}}",
        "dags/farm/harvest.yml": """
            default:
              schedule: "@daily"
              default_args: {on_failure_callback: steps.alert}
            by_list:
              task_groups:
                - {group_name: field, dependencies: [start]}
                - {group_name: row, parent_group_name: field}
              tasks:
                - {task_id: store, operator: OPS.empty.EmptyOperator, dependencies: [field]}
                - {task_id: start, operator: OPS.empty.EmptyOperator}
                - task_id: cut
                  operator: OPS.bash.BashOperator
                  bash_command: cut $FIELD
                  task_group_name: row
                  execution_timeout: {__type__: datetime.timedelta, __args__: [1]}
                - {task_id: bind, operator: OPS.empty.EmptyOperator, task_group_name: field, dependencies: [cut]}
            by_mapping:
              schedule: none
              tasks:
                list: &python
                  operator: OPS.python.PythonOperator
                  python_callable: steps.fetch
                again: {<<: *python, python_callable: !!python/name:steps.fetch ""}
                each:
                  operator: OPS.bash.BashOperator
                  partial: {retries: 1}
                  expand: {bash_command: list.output}
                numbers: {decorator: airflow.decorators.task, python_callable: steps.fetch}
                twice: {decorator: airflow.decorators.task, python_callable: steps.double, number: +numbers}
                all:
                  decorator: airflow.decorators.task
                  python_callable: steps.double
                  partial: {factor: +twice}
                  expand: {number: +numbers}
        """,
    },
    {
        "by_list": {
            "start": "field.row.cut",
            "field.row.cut": "field.bind store",  # `store` is linked first, while `cut` is still last in the group
            "field.bind": "store",
            "store": "",
        },
        "by_mapping": {"list": "each", "again": "", "each": "", "numbers": "all twice", "twice": "all", "all": ""},
    },
)

DAG_FACTORY_FOLDER = Sample(
    {
        "dags/load.py": """
            # Airflow DAGs
            import os
            from dagfactory import load_yaml_dags
            here = os.path.dirname(__file__)
            load_yaml_dags(globals(), os.path.join(here, "yaml"))
            tasks = [{"task_id": name, "operator": "OPS.empty.EmptyOperator"} for name in "ab"]
            load_yaml_dags(globals(), config_dict={"from_python": {"schedule": "none", "tasks": tasks}})
        """,
        "dags/yaml/.airflowignore": "retired",
        "dags/yaml/deep/one.yaml": "one: {schedule: none, tasks: {t: {operator: OPS.empty.EmptyOperator}}}",
        "dags/yaml/retired/two.yml": "two: {schedule: none, tasks: {t: {operator: OPS.empty.EmptyOperator}}}",
        "dags/yaml/schema.yml": "version: 2\nmodels: [orders]",
    },
    {"one": {"t": ""}, "from_python": {"a": "", "b": ""}},
)

GUSTY = Sample(
    {
        "dags/.airflowignore": "bakery\n",
        "dags/load.py": """
            # Airflow DAGs
            import os
            from datetime import timedelta
            from gusty import create_dags
            create_dags(
                os.path.join(os.path.dirname(__file__), "bakery"),
                globals(),
                schedule=None,
                default_args={"execution_timeout": timedelta(hours=1)},
                user_defined_macros={"minutes": lambda count: timedelta(minutes=count)},
            )
        """,
        "dags/bakery/bread/METADATA.yml": """
            default_args: {owner: baker, start_date: !datetime [2024, 1, 1]}
            leaf_tasks: [sweep]
            unknown_key: ignored
        """,
        "dags/bakery/bread/Mix.yml": """
            operator: OPS.bash.BashOperator
            bash_command: mix
            execution_timeout: !timedelta 'minutes: 5'
            not_an_argument: 1
            external_dependencies: [{mill: grind}, {mill: all}]
        """,
        "dags/bakery/bread/sweep.yml": "operator: OPS.empty.EmptyOperator",
        "dags/bakery/bread/_draft.yml": "operator: nothing",
        "dags/bakery/bread/sell.py": """
            # ---
            # python_callable: sell
            # dependencies: [oven, absent]
            # execution_timeout: !minutes 7
            # ---
            def sell(): pass
        """,
        "dags/bakery/bread/count.sql": """
            ---
            operator: OPS.empty.EmptyOperator
            dependencies: [sell]
            multi_task_spec: {count_rye: {retries: 1}, count_white: {dependencies: [count_rye]}}
            ---
            select 1
        """,
        "dags/bakery/bread/oven/METADATA.yml": "prefix_group_id: true\ndependencies: [mix]",
        "dags/bakery/bread/oven/heat.yml": "operator: OPS.empty.EmptyOperator",
        "dags/bakery/bread/oven/bake.yml": "operator: OPS.empty.EmptyOperator\ndependencies: [heat]",
        "dags/bakery/bread/shelf/METADATA.yml": "suffix_group_id: true",
        "dags/bakery/bread/shelf/wipe.py": "print('wipe')",
        "dags/bakery/cake/METADATA.yml": """
            latest_only: false
            root_tasks: [open]
            external_dependencies:
              bread: {tasks: [sell], execution_timeout: !minutes 9}
        """,
        "dags/bakery/cake/open.yml": "operator: OPS.empty.EmptyOperator",
        "dags/bakery/cake/trays/ice.yml": "operator: OPS.empty.EmptyOperator",
    },
    {
        "bread": {
            "latest_only": "wait_for_DAG_mill wait_for_mill_grind wipe_shelf",
            "wait_for_DAG_mill": "mix",
            "wait_for_mill_grind": "mix",
            "mix": "oven.oven_bake oven.oven_heat",
            "oven.oven_heat": "oven.oven_bake sell",
            "oven.oven_bake": "sell",
            "sell": "count_rye",
            "count_rye": "count_white",
            "count_white": "sweep",
            "wipe_shelf": "sweep",
            "sweep": "",
        },
        "cake": {"wait_for_bread_sell": "open", "open": "ice", "ice": ""},
    },
)

SAMPLES = {"dag-factory file": DAG_FACTORY_FILE, "dag-factory folder": DAG_FACTORY_FOLDER, "gusty": GUSTY}
