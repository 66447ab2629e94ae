import fnmatch
import random

import pytest

from dagcheck.catalogue.costs import Catalogue
from dagcheck.catalogue.patterns import tree
from dagcheck.datafiles import load
from dagcheck.project.settings import COST_KINDS
from dagcheck.project.types import Airflow, Settings

ANY_AIRFLOW = Airflow((2, 0), (3, 3), "")
S3 = "airflow.providers.amazon.aws.hooks.s3.S3Hook"
GCS = "airflow.providers.google.cloud.hooks.gcs.GCSHook"
POSTGRES = "airflow.providers.postgres.hooks.postgres.PostgresHook"

CALLS = {
    "variable": """
        airflow.models.Variable.get airflow.models.variable.Variable.set airflow.sdk.Variable.get
        airflow.models.Variable.setdefault airflow.models.Variable().get
        airflow.providers.common.compat.sdk.Variable.get
    """,
    "connection": f"""
        airflow.hooks.base.BaseHook.get_connection airflow.hooks.base_hook.BaseHook.get_connection
        airflow.sdk.BaseHook.get_hook airflow.sdk.BaseHook().get_connection airflow.sdk.Connection.get
        airflow.hooks.BaseHook.get_connection airflow.models.connection.Connection.get_connection_from_secrets
        {GCS} {GCS}.__init__ {GCS}().__init__ {S3}.get_connection {S3}().get_conn {S3}().get_credentials
        {POSTGRES}().get_uri {POSTGRES}().get_sqlalchemy_engine airflow.contrib.hooks.gcs_hook.GoogleCloudStorageHook
        airflow.providers.ssh.hooks.ssh.SSHHook airflow.providers.google.cloud.hooks.bigquery.BigQueryHook
    """,
    "metadata-db": """
        airflow.settings.Session().query().filter().order_by().all airflow.settings.Session.query().first
        airflow.utils.session.create_session().execute airflow.utils.db.create_session().query().count
        airflow.models.DagRun.find airflow.models.XCom.get_one airflow.models.DagBag
        airflow.models.dagbag.DagBag().get_dag airflow.operators.subdag.SubDagOperator
        airflow.operators.subdag_operator.SubDagOperator airflow.models.DagRun.find()[].get_task_instances
    """,
    "network": f"""
        requests.get requests.Session().post requests.sessions.Session().get httpx.Client().get urllib.request.urlopen
        boto3.client().list_objects_v2 boto3.Session().client().get_parameter
        boto3.session.Session().client().get_object
        boto3.resource().Bucket().objects.filter boto3.client().get_paginator().paginate boto3.resource().Table().scan
        {S3}().list_keys {S3}().get_conn().list_buckets {S3}().conn.head_object {GCS}().list
        airflow.hooks.S3_hook.S3Hook().read_key airflow.providers.http.hooks.http.HttpHook().run
        airflow.providers.unheard.hooks.of.UnheardHook().fetch
        fivetran_provider_async.hooks.FivetranHook().get_connector
        airflow.providers.sftp.hooks.sftp.SFTPHook().get_conn
        airflow.providers.ssh.hooks.ssh.SSHHook().get_tunnel().start
        google.cloud.secretmanager.SecretManagerServiceClient().access_secret_version
        google.cloud.storage.Client().bucket().blob().download_as_text google.cloud.bigquery.Client().query
        googleapiclient.discovery.build().spreadsheets().values().get().execute
        azure.keyvault.secrets.SecretClient().get_secret
        azure.storage.blob.BlobServiceClient.from_connection_string().get_container_client().list_blobs
        hvac.Client().secrets.kv.v2.read_secret_version kubernetes.client.CoreV1Api().list_namespaced_pod
        slack_sdk.WebClient().chat_postMessage paramiko.SSHClient().connect smtplib.SMTP().sendmail
    """,
    "database": f"""
        psycopg2.connect psycopg2.connect().cursor().execute psycopg2.pool.SimpleConnectionPool
        snowflake.connector.connect sqlalchemy.create_engine().connect sqlalchemy.create_engine().connect().execute
        sqlalchemy.orm.sessionmaker()().query().filter().all pandas.read_sql pandas.read_sql_query
        {POSTGRES}().get_records {POSTGRES}().get_conn {POSTGRES}().get_conn().cursor().execute
        {POSTGRES}().get_sqlalchemy_engine().connect airflow.hooks.postgres_hook.PostgresHook().get_first
        airflow.providers.vertica.hooks.vertica.VerticaHook().run airflow.sdk.BaseHook.get_hook().get_records
        redis.Redis().get pymongo.MongoClient()[][].find_one pymongo.MongoClient().shop.orders.distinct
    """,
    "subprocess": """
        airflow.operators.bash.BashOperator().execute
        subprocess.run subprocess.Popen os.system os.popen airflow.hooks.subprocess.SubprocessHook().run_command
        airflow.providers.standard.hooks.subprocess.SubprocessHook().run_command
    """,
    "data-load": "pandas.read_csv numpy.load joblib.load os.walk pathlib.Path().rglob pathlib.Path().parent.rglob",
    "sleep": "time.sleep",
    "setup": "sentry_sdk.init django.setup google.cloud.storage.Client httpx.Client",
    None: f"""
        airflow.models.Variable airflow.models.Variable.get().get airflow.models.Connection
        airflow.sdk.Connection().get_uri
        airflow.hooks.base.BaseHook airflow.hooks.base.BaseHook().__init__ airflow.sdk.BaseHook().log.info
        airflow.providers.ssh.hooks.ssh.SSHHook().get_tunnel
        airflow.sdk.BaseHook().name_of airflow.operators.python.PythonOperator().execute
        airflow.hooks.base.BaseHook.get_connection().extra_dejson.get airflow.configuration.conf.get
        airflow.settings.Session airflow.settings.Session().query airflow.settings.Session().query().filter
        airflow.settings.Session().close airflow.operators.bash.BashOperator airflow.hooks.subprocess.SubprocessHook
        {S3} {S3}.parse_s3_url {S3}().parse_s3_url {S3}().log.info {S3}().list_keys().sort {S3}().read_key().split
        {POSTGRES} {POSTGRES}().get_conn().cursor {POSTGRES}().get_records()[].strip
        requests.Session requests.Session().mount requests.get().json requests.get().json().get
        requests.Session().headers.update urllib.parse.urljoin
        boto3.client boto3.Session().client boto3.client().get_paginator boto3.resource().Bucket
        boto3.client().get_object()[].read boto3.client().list_objects_v2().get
        google.cloud.storage.Client().bucket google.cloud.storage.Client().bucket().blob
        google.cloud.secretmanager.SecretManagerServiceClient().secret_version_path google.cloud.bigquery.SchemaField
        google.cloud.secretmanager.SecretManagerServiceClient().access_secret_version().payload.data.decode
        azure.identity.DefaultAzureCredential kubernetes.client.models.V1Pod redis.Redis pymongo.MongoClient
        pymongo.MongoClient().shop.orders.find_one().get sqlalchemy.create_engine sqlalchemy.orm.sessionmaker()
        subprocess.run().stdout.strip os.listdir os.path.join yaml.safe_load json.load pathlib.Path().glob
        pathlib.Path().read_text pandas.DataFrame pandas.read_csv().head
        torch.utils.hooks.BackwardHook().setup_input_hook
    """,
}


@pytest.fixture(scope="module")
def catalogue():
    return Catalogue(Settings(), ANY_AIRFLOW)


@pytest.mark.parametrize("kind", CALLS)
def test_calls_have_their_kind_of_cost(catalogue, kind):
    origins = CALLS[kind].split()
    assert {origin: catalogue.cost_of_call(origin) for origin in origins} == dict.fromkeys(origins, kind)


def test_answers_do_not_depend_on_the_order_of_questions():
    questions = [(origin, kind) for kind, origins in CALLS.items() for origin in origins.split()]
    for seed in range(5):
        random.Random(seed).shuffle(questions)
        fresh = Catalogue(Settings(), ANY_AIRFLOW)
        assert [(origin, fresh.cost_of_call(origin)) for origin, _ in questions] == questions


def test_properties_and_iteration_can_cost(catalogue):
    assert catalogue.cost_of_attribute(f"{S3}().conn") == "connection"
    assert catalogue.cost_of_attribute("airflow.settings.Session().query().filter()[]") == "metadata-db"
    assert catalogue.cost_of_attribute("airflow.settings.Session().query().all()[]") is None
    assert catalogue.cost_of_attribute(f"{S3}().aws_conn_id") is None
    assert catalogue.cost_of_attribute(f"{S3}().list_keys") is None


def test_a_subdag_costs_nothing_where_it_cannot_be_imported():
    catalogue = Catalogue(Settings(), Airflow((3, 0), (3, 3), "imports"))
    assert catalogue.cost_of_call("airflow.operators.subdag.SubDagOperator") is None


def test_a_very_long_chain_is_followed(catalogue):
    assert catalogue.cost_of_call("airflow.settings.Session().query()" + ".filter()" * 2000 + ".all") == "metadata-db"


@pytest.mark.parametrize(
    ("pattern", "origin", "matches"),
    [
        ("shop.Client", "shop.Client", True),
        ("shop.Client()", "shop.Client", True),
        ("shop.Client", "shop.Client().name", False),
        ("shop.Client.login", "shop.Client().login", True),
        ("shop.Client().get_*", "shop.Client().get_orders", True),
        ("shop.*", "shop.fetch", True),
        ("shop.*", "shop.api.fetch", False),
        ("shop.**", "shop.api.Client().fetch", True),
        ("shop.**.fetch", "shop.fetch", True),
        ("shop.{get,put}", "shop.put", True),
        ("boto3.client", "boto3.client", True),
        ("boto3.client().get_paginator", f"{S3}().get_conn().get_paginator", True),
    ],
)
def test_a_team_can_add_calls(pattern, origin, matches):
    catalogue = Catalogue(Settings(costly_calls={"network": (pattern,)}), ANY_AIRFLOW)
    assert catalogue.cost_of_call(origin) == ("network" if matches else None)


def test_wildcards_within_a_name_agree_with_fnmatch():
    chance = random.Random(0)
    for _ in range(3000):
        pattern = "".join(chance.choices("ab*", k=chance.randint(1, 5)))
        name = "".join(chance.choices("ab", k=chance.randint(1, 5)))
        matches = any(node.labels for node in tree([(pattern, "label")]).after(name))
        assert matches == fnmatch.fnmatchcase(name, pattern), (pattern, name)


def test_the_data_uses_only_known_keys_and_well_formed_patterns():
    patterns, families = [], {"<hook>", "<sql-hook>", "<operator>", "<sensor>", "<connects>"}
    tables = ("alias", "attribute", "free-if", "local-if", "fixed-by")
    for section in load("catalogue/data/costs.toml").values():
        assert section.keys() <= {*COST_KINDS, *tables, "free", "unstable", "transparent", "lazy", "last-major"}
        assert section.get("attribute", {}).keys() <= {*COST_KINDS, "free"}
        families.update(section.get("alias", {}))
        for entry in [*section.values(), *(entry for table in tables for entry in section.get(table, {}).values())]:
            patterns += entry.split() if isinstance(entry, str) else []
    for pattern in patterns:
        for segment in pattern.replace("()", "").replace("[]", "").split("."):
            for name in segment.removeprefix("{").removesuffix("}").split(","):
                assert name in families or name.replace("*", "x").isidentifier(), pattern


def test_heavy_imports(catalogue):
    assert catalogue.heavy_import("pandas.DataFrame") == (
        "pandas",
        load("catalogue/data/import_times.json")["milliseconds"]["pandas"],
    )
    assert catalogue.heavy_import("tensorflow.core.util.event_pb2") == ("tensorflow", None)
    for module in ("numpy", "boto3", "pyarrow.parquet", "google.cloud.bigquery", "matplotlib.pyplot", "sklearn.svm"):
        assert catalogue.heavy_import(module), module
    light = """
        json requests yaml sqlalchemy pendulum psycopg2 google.cloud botocore.exceptions pandas_helpers
        docker.types.Mount
        kubernetes.client.models airflow.providers.google.cloud.operators.bigquery
    """
    assert [module for module in light.split() if catalogue.heavy_import(module)] == []


def test_a_team_can_add_imports():
    catalogue = Catalogue(Settings(heavy_imports=("shop.models", "psycopg2")), ANY_AIRFLOW)
    assert catalogue.heavy_import("shop.models.Forecast") == ("shop.models", None)
    assert catalogue.heavy_import("psycopg2.extras").library == "psycopg2"
    assert catalogue.heavy_import("shop.names") is None


def test_unstable_calls(catalogue):
    unstable = """
        datetime.datetime.now datetime.date.today pendulum.now pendulum.today uuid.uuid4 random.randrange time.time
        airflow.utils.dates.days_ago airflow.utils.timezone.utcnow airflow.sdk.timezone.utcnow
    """
    stable = (
        "datetime.datetime pendulum.datetime uuid.uuid5 random.seed random.Random().choice airflow.utils.timezone.parse"
    )
    assert [origin for origin in f"{unstable} {stable}".split() if catalogue.is_unstable(origin)] == unstable.split()


def test_transparent_decorators(catalogue):
    transparent = "tenacity.retry tenacity.retry() backoff.on_exception() airflow.utils.session.provide_session"
    opaque = "airflow.decorators.task airflow.sdk.task() celery.shared_task click.command()"
    origins = f"{transparent} {opaque}".split()
    assert [origin for origin in origins if catalogue.is_transparent_decorator(origin)] == transparent.split()
