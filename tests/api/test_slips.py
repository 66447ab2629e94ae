import json

from api.slips import START, bodies


def test_a_file_is_accused_exactly_when_real_airflow_refuses_it(airflow, ask_airflow, write, dagcheck):
    refused = ask_airflow(
        """
        from airflow import DAG
        answer = []
        for source in question:
            try:
                exec(source, names := {"__name__": "unusual_prefix"})
                for made in names.values():
                    made.validate() if isinstance(made, DAG) else None
                answer.append(False)
            except Exception:
                answer.append(True)
        """,
        [START + body for body in bodies()],
    )
    write({f"dags/{number}.py": (START + body + "\n").encode() for number, body in enumerate(bodies())})
    rules = "invalid-argument,removed-api,unresolved-import,import-crash,incomplete-analysis"
    result = dagcheck("check", "dags", "--airflow-version", airflow[0], "--select", rules, "--format", "json")
    accused = {finding["path"] for finding in json.loads(result.stdout)["findings"]}
    verdicts = [(body, f"dags/{number}.py" in accused) for number, body in enumerate(bodies())]
    assert [verdict for verdict, truth in zip(verdicts, refused, strict=True) if verdict[1] != truth] == []
    assert 30 < sum(refused) < len(refused) - 30


def test_no_attribute_of_a_real_sensor_is_missed_in_a_subclass(airflow, ask_airflow, write, dagcheck):
    names = ask_airflow(
        """
        from airflow.sensors.base import BaseSensorOperator
        answer = [name for name in dir(BaseSensorOperator(task_id="t")) if not name.startswith("__")]
        """,
        None,
    )
    reads = "".join(f"        self.{name}\n" for name in [*names, "never_set"])
    source = f"class Wait(BaseSensorOperator):\n    def poke(self, context):\n{reads}"
    start = "from airflow import DAG\nfrom airflow.sensors.base import BaseSensorOperator\n"
    write({"dags/wait.py": f"{start}{source}Wait(task_id='t', dag=DAG('d', schedule=None))\n".encode()})
    result = dagcheck("check", "dags", "--airflow-version", airflow[0], "--select", "task-crash", "--format", "json")
    assert [finding["message"].split("`")[-2] for finding in json.loads(result.stdout)["findings"]] == ["never_set"]
