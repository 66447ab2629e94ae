"""Bodies of DAG files, right and wrong. Real Airflow says which are which."""

START = """
import datetime as dt, json, logging, os, pathlib, shutil, zoneinfo
import airflow, pendulum
from airflow import DAG
from airflow.decorators import dag, task, task_group
from airflow.models import BaseOperator
from airflow.models.param import Param
from airflow.operators.bash import BashOperator
from airflow.operators.python import PythonOperator, PythonVirtualenvOperator
from airflow.operators.trigger_dagrun import TriggerDagRunOperator
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
from airflow.sensors.time_delta import TimeDeltaSensor
from airflow.timetables.trigger import CronTriggerTimetable
from airflow.utils.task_group import TaskGroup

DAY = dt.datetime(2024, 1, 1)
FAST = {"fail_stop" if airflow.__version__.startswith("2.") else "fail_fast": True}

@task
def sow(bed, depth=2): ...

LATE = sow.override(trigger_rule="all_done")

class Shell(BashOperator):
    def __init__(self, tool="sh", **kwargs):
        self.shell = kwargs.pop("shell", None)
        super().__init__(**kwargs)

class Dig(BaseOperator):
    def __init__(self, bed, sql, **kwargs):
        super().__init__(**kwargs)

class Hoe(BaseOperator):
    def __init__(self, bed, **kwargs):
        self.bed = bed

class Rake(BaseOperator):
    def __init__(self, bed, **kwargs):
        super().__init__(task_id=bed, **kwargs)
"""

# At the top level.
STATEMENTS = """
from airflow import Dag
from airflow.models import Varible
from airflow.operators.bash import BashOperater
from airflow.operators.dummy import DummyOperator
from airflow.sdk import Asset
from airflow.datasets import Dataset
from airflow.hooks.base import BaseHook
from airflow.utils.dates import days_ago
from airflow.utils.trigger_rule import TriggerRule; TriggerRule.ALL_DON
from airflow.providers.common.sql.operator.sql import SQLCheckOperator
from airflow.providers.common.compat.sdk import AirflowException
from airflow.configuration import conf; conf.getint("core")
from airflow.models import Variable; Variable.gett("x")
import datetime.datetime
import os.path
from os.path import jion
try:\\n    from airflow import Dag\\nexcept ImportError:\\n    pass
if hasattr(os, "forkk"):\\n    os.forkk()
getattr(os, "forkk", None)
if os.environ.get("AIRFLOW_VERSION") == "1":\\n    from airflow.operators.gone import Gone
getattr(DAY, "yeer", None)
os.seperator = "/"; os.seperator
os.path.basename("a", "b")
shutil.copy()
json.dumps()
dt.now()
dt(2024, 1, 1)
dt.timedelta(minute=5)
DAY.strfime("%Y")
dt.datetime.now().strfime("%Y")
DAY.now()
pendulum.datetime(2024, 1, 1, tz="UTC").subtract(days=1)
pendulum.datetime(2024, 1)
pendulum.datetime(2024, 1, 1, tz="America/Los_Anegles")
pendulum.timezone("Asia/Kolkata")
zoneinfo.ZoneInfo("Europe/Pariss")
pathlib.Path("/a").parnet
logging.getLogger().seteLvel(10)
logging.getLogger().setLevel()
logging.getLogger().handlers
TaskGroup("g")
TaskGroup("g", dag=DAG("d", schedule=None))
@dag(schedule=None)\\ndef f(beds=["a"]):\\n    [sow(bed) for bed in beds]\\nf()
@dag(schedule=None)\\ndef f(bed="a"):\\n    sow("x" + bed)\\nf()
@dag(schedule=None)\\ndef f(bed="a"):\\n    sow(bed), sow(f"{bed}"), bed == "a", bool(bed)\\nf()
DAG("d", schedule=5, start_date=DAY)
import os\\nd = DAG("d", schedule="0 4 * * 1 3 5" if os.getpid() else None, start_date=DAY)
import os\\ns = "manual" if os.getpid() else "@daily"\\nd = DAG("d", schedule=None if "man" in s else s, start_date=DAY)
DAG("d", schedule=["0 1 * * *", "0 2 * * *"], start_date=DAY)
DAG("d", schedule="@continuous", start_date=DAY, max_active_runs=2)
DAG("d", schedule="@continuous", start_date=DAY, max_active_runs=1)
DAG("d", schedule="@daily", start_date=DAY, params={"a": Param("", type="string", format="date")})
DAG("d", schedule="@daily", start_date=DAY, params={"a": Param("2024-01-31", type="string", format="date")})
DAG("d", schedule="@daily", start_date=DAY, params={"a": Param([1], type="array", items={"type": "string"})})
DAG("d", schedule="@daily", start_date=DAY, params={"a": Param(["x"], type="array", items={"type": "string"})})
DAG("d", schedule="@daily", start_date=DAY, params={"a": Param([], type="array", minItems=1)})
DAG(schedule=None)
DAG("d", scedule=None)
DAG("d", schedule_interval=None)
DAG("d", schedule=None, retries=2)
DAG("d", schedule=None).dag_idd
getattr(DAG("d", schedule=None), "team", None)
DAG("d", schedule=None, max_active_runs="3")
DAG("d", schedule=None, max_active_runs=os.environ.get("RUNS", "3"))
DAG("d", schedule=None, max_active_runs=int(os.environ.get("RUNS", "3")))
DAG("d", schedule=None, default_args=None)
DAG("d", schedule=None, tags="etl")
DAG("d", schedule=None, catchup="False")
DAG("d", schedule=None, start_date="2024-01-01")
DAG("d", schedule=None, start_date=dt.date.today())
DAG("d", schedule=None, start_date=dt.date.today() - dt.timedelta(1))
DAG("d", schedule=None, start_date=dt.datetime.now().date())
DAG("d", schedule=None, start_date=dt.datetime.now().strftime("%Y-%m-%d"))
DAG("d", schedule=None, start_date=dt.datetime.now() - 1)
DAG("d", schedule=None, start_date=dt.datetime.now - dt.timedelta(1))
DAG("d", schedule=None, start_date=dt.datetime.now)
DAG("d", schedule=None, start_date=pendulum.today)
DAG("d", schedule=None, start_date=pendulum.today())
DAG("d", schedule=None, start_date=dt.datetime.now().replace(hour=0) - dt.timedelta(1))
DAG("d", schedule=None, start_date=dt.datetime.combine(dt.date.today() - dt.timedelta(1), dt.time()))
DAG("d", schedule=None, description="as of " + dt.datetime.now())
DAG("d", schedule=None, start_date=pendulum.now().subtract(days=1).date())
DAG("d", schedule=None, start_date=pendulum.today().to_date_string())
DAG("d", schedule=None, start_date=pendulum.now().start_of("day") - dt.timedelta(1))
DAG(f"daily report {len(os.environ)}", schedule=None)
DAG(f"daily report {len(os.environ)}".replace(" ", "_"), schedule=None)
def make(day):\\n    if not isinstance(day, dt.datetime): return\\n    DAG("d", start_date=day)\\nmake(dt.date.today())
def make(name):\\n    if " " not in name: DAG(name, schedule=None)\\nmake(f"daily report {len(os.environ)}")
DAG(f"daily.report_{len(os.environ)}", schedule=None)
with DAG("d", schedule=None, start_date=DAY, **FAST) as made: sow.override(trigger_rule="all_done")(1)
with DAG("d", schedule=None, start_date=DAY, **FAST) as made: sow.override(trigger_rule="all_success")(1)
with DAG("d", schedule=None, start_date=DAY, **FAST) as made: sow(1).as_teardown()
with DAG("d", schedule=None, start_date=DAY) as made: a = sow(1); a.as_setup() if os.getenv("NO") else a >> LATE(1)
with DAG("d", schedule=None, start_date=DAY) as made: sow(1).as_setup() >> sow.override(trigger_rule="all_done")(1)
with DAG("d", schedule=None, start_date=DAY) as made: sow(1).as_setup() >> sow(2)
DAG("d", schedule=None, description="as of " + dt.date.today().isoformat())
DAG("d", schedule=None, description=str(dt.datetime.now(dt.timezone.utc) - pendulum.datetime(2024, 1, 1)))
DAG("d", schedule=None, description=("a", "b"))
DAG("d", schedule="@daily")
DAG("d", schedule="@daily", catchup=True)
DAG("d", schedule=CronTriggerTimetable("0 1 * * *", timezone="UTC"))
DAG("d", schedule=CronTriggerTimetable("0 1 * * *", timezone="UTC"), catchup=True)
from airflow import Dataset; DAG("d", schedule=[Dataset("s3://a/b")])
DAG("d", schedule="@daily", default_args={"start_date": DAY}, catchup=True)
DAG("d", schedule="@daily", schedule_interval=None, start_date=DAY)
DAG("d", schedule="0 0 * * 8", start_date=DAY)
DAG("d", schedule="0 0 0 * *", start_date=DAY)
DAG("d", schedule="0 0 * * 7", start_date=DAY)
DAG("d", schedule="0 0 L * *", start_date=DAY)
DAG("d", schedule="0 9 * * MON#2", start_date=DAY)
DAG("d", schedule="0 9 * * MOM", start_date=DAY)
DAG("d", schedule="*/0 * * * *", start_date=DAY)
DAG("d", schedule="@midnight", start_date=DAY)
DAG("d", schedule="", start_date=DAY)
DAG("d", schedule=CronTriggerTimetable("0 25 * * *", timezone="UTC"), start_date=DAY)
DAG("d", schedule=CronTriggerTimetable("0 1 * * *", timezone="Europe/Pariss"), start_date=DAY)
DAG("d", schedule="@daily", start_date=DAY, params={"n": Param("3", type="integer")})
DAG("d", schedule="@daily", start_date=DAY, params={"n": Param(3.0, type="integer", minimum=1)})
DAG("d", schedule="@daily", start_date=DAY, params={"n": Param(0, type="integer", minimum=1)})
DAG("d", schedule="@daily", start_date=DAY, params={"n": Param("c", enum=["a", "b"])})
DAG("d", schedule="@daily", start_date=DAY, params={"n": Param(None, type=["null", "string"])})
DAG("d", schedule="@daily", start_date=DAY, params={"n": Param(default=None, schema={"type": "string"})})
DAG("d", schedule="@daily", start_date=DAY, params={"n": Param(type="string")})
DAG("d", schedule=None, params={"n": Param("3", type="integer")})
try:\\n    DAG("d", scedule=None)\\nexcept TypeError:\\n    pass
"""

# In a DAG whose `default_args` hold `retries` and `sql`.
IN_A_DAG = """
BashOperator(task_id="t")
BashOperator(bash_command="x")
BashOperator("t", bash_command="x")
BashOperator(task_d="t", bash_command="x")
BashOperator(task_id="t", bash_command="x", xcom_push=True)
BashOperator(task_id="t", bash_command="x", retries="3")
BashOperator(task_id="t", bash_command="x", retry_delay="5m")
BashOperator(task_id="t", bash_command="x", pool_slots=0)
BashOperator(task_id="t", bash_command="x", depends_on_past="False")
BashOperator(task_id="t", bash_command="x", resources={"cpus": 1})
BashOperator(task_id="t", bash_command="x", resources={"request_memory": "1G"})
BashOperator(task_id="t", bash_command="x", trigger_rule="all_done_min_one_success")
BashOperator(task_id="t", bash_command="x", trigger_rule="none_failed_or_skipped")
BashOperator(task_id="t", bash_command="x", default_args={"priority_weight": "1"})
BashOperator(task_id="t", bash_command="x").taski_d
PythonOperator(task_id="t", python_callable=print, provide_context=True)
SQLExecuteQueryOperator(task_id="t")
SQLExecuteQueryOperator(task_id="t", postgres_conn_id="db")
TimeDeltaSensor(task_id="t", delta=dt.timedelta(1), poke_interval="60")
Shell(task_id="t", bash_command="x", tool="bash", shell=True)
Shell(task_id="t", bash_command="x", tol="bash")
Shell(task_id="t")
Shell(bash_command="x")
Shell.partial(task_id="t", tool="bash").expand(bash_command=["x"])
Shell.partial(task_id="t", tol="bash").expand(bash_command=["x"])
BashOperator.partial(task_id="t").expand(bash_command="x")
BashOperator.partial(task_id="t").expand(command=["x"])
BashOperator.partial(task_id="t").expand()
BashOperator.partial(task_id="t").exand(bash_command=["x"])
TaskGroup("g", tooltop="x")
TaskGroup()
TaskGroup("g")
task.brnch
task.branch
task_group(group_id="g", prefix_id=False)(lambda: None)()
Dig(task_id="t", bed=1)
Dig(task_id="t")
Dig(task_id="t", default_args={"bed": 1})
Dig(1, task_id="t")
Rake(bed="t")
Rake("t")
BashOperator(task_id="t", bash_command="x", dag=dag)
BashOperator(task_id="t", bash_command="x").expand(env=[{}])
BashOperator.partial(bash_command="x").expand(env=[{}])
BashOperator.partial(task_id="t").expand_kwargs({"bash_command": "x"})
BashOperator.partial(task_id="t").expand_kwargs([{"bash_command": "x"}])
BashOperator.partial(task_id="t", bash_command="x").expand(owner=[1])
BashOperator.partial(task_id="t", bash_command="x").expand(pool_slots=[1])
BashOperator.partial(task_id="t", bash_command="x").expand(priority_weight=[1])
BashOperator.partial(task_id="t", bash_command="x").expand(queue=[1])
BashOperator.partial(task_id="t", bash_command="x").expand(retries=[1])
BashOperator.partial(task_id="t", bash_command="x").expand(retry_delay=[1])
BashOperator.partial(task_id="t", bash_command="x").expand(trigger_rule=[1])
sow(1) >> BashOperator.partial(task_id="t", bash_command="x")
sow(1) >> [[sow(2)]]
sow(1) >> [*[sow(2)]]
from airflow.models.baseoperator import chain_linear; chain_linear([[sow(1)], sow(2)], sow(3))
range(sow(1))
int(sow(1))
"a" in sow(1)
BashOperator(task_id=f"t_{sow(1)}", bash_command="x")
TaskGroup("g")()
sow(1)[0]
sow(1)["a"]
sow(1) + 1
"a" + sow(1)
"%s" % sow(1)
sow(1) > 1
sow(1) == 1
len(sow(1))
sow(**sow(1))
sow.expand(bed=sow(1)["a"])
sow.expand(bed=sow(1)["return_value"])
sow.partial(depth=sow(1)["a"]).expand(bed=[1])
sow.expand_kwargs({"bed": 1})
sow.expand_kwargs(sow(1))
task_group(group_id="g")(lambda bed: None).expand(beds=[1])
task_group(group_id="g")(lambda bed: None).expand(bed=[1])
task_group(group_id="g")(lambda bed: None).expand(bed="north")
task_group(group_id="g")(lambda ds: None).expand(ds=[1])
sow("north")
sow()
sow("north", 1, 2)
sow("north", bed="south")
sow("north", retries=1)
sow("north").get("a")
sow("north").is_setup
sow.expand(bed=["north"]).partial(depth=1)
sow("north").operator.retries
sow.override(retrys=1)("north")
sow.override(retries=1)("north")
sow.override("north")("north")
a, b = (sow(1).as_setup(), sow(2)) if os.getenv("NO") else (sow(1), LATE(2))\\na >> b
sow.override(task_id=f"bed {len(os.environ)}")("north")
sow.override(task_id=f"bed-{len(os.environ)}")("north")
TaskGroup(f"beds.{len(os.environ)}")
TaskGroup(f"beds_{len(os.environ)}")
BashOperator(task_id="t", bash_command="x", weight_rule="upstrem")
BashOperator(task_id="t", bash_command="x", weight_rule="upstream")
TriggerDagRunOperator(task_id="t", trigger_dag_id="x", failed_states=["failed", "skipped"])
TriggerDagRunOperator(task_id="t", trigger_dag_id="x", allowed_states=["success"], failed_states=["failed"])
PythonVirtualenvOperator(task_id="t", python_callable=lambda: 1)
PythonVirtualenvOperator(task_id="t", python_callable=sow.function)
sow.override(multiple_outputs=True)("north")
Hoe(task_id="h", bed=1) >> sow("north")
sow("north") >> Rake(bed="south")
sow.exand(bed=["north"])
sow.expand(["north"])
sow.expand(bed="north")
sow.expand(bed={"north"})
sow.expand(bed=range(3))
sow.expand(beds=["north"])
sow.partial(dept=1).expand(bed=["north"])
sow.partial(depth=1).expand(bed=sow("south"))
@task\\ndef f(sql, ds, ti): ...\\nf()
@task\\ndef f(sql): ...\\nf("x")
@task\\ndef f(ds, bed): ...\\nf(bed=1)
@task\\ndef f(ds="today"): ...\\nf()
@task\\ndef f(params): ...\\nf.expand(params=[1])
@task.bash(cwd="/")\\ndef f(): ...\\nf()
@task.bash(workdir="/")\\ndef f(): ...\\nf()
@task.sensor(poke_interval=5, mode="reschedule")\\ndef f(): ...\\nf()
"""


def bodies():
    opening = 'with DAG("d", schedule=None, start_date=DAY, default_args={"retries": 1, "sql": "x"}):\n'
    inside = (opening + "    " + line.replace("\\n", "\n    ") for line in IN_A_DAG.strip().splitlines())
    outside = (f"made = {line}" if line.startswith("DAG(") else line for line in STATEMENTS.strip().splitlines())
    return [*(line.replace("\\n", "\n") for line in outside), *inside]
