"""`hqlgen test` with one test and with ten. Run it under `tests/engines/run --exec`.

Each test fills two fixtures and compares one partition of a running total. Between them lies one task, as in the
manual's example, or two, with the day's sum in a table of its own. The time is the whole command's, from the client's
start to the last DROP. One and ten take turns for five rounds. The times are medians, and the ratio is the
median of the rounds' own, since the machine's speed drifts.

The first client is Spark as pip installs it. The others are those of the engine tests, which are tuned to start fast.
"""

import argparse
import itertools
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

ENGINES = Path(__file__).resolve().parent.parent / "tests" / "engines"
TABLES = """\
window: yesterday
stages:
  - name: tables
    sql: |
      {% for table in ["sales", "totals"] %}
      CREATE TABLE IF NOT EXISTS dw.{{ table }} (user_id STRING, amount BIGINT)
        PARTITIONED BY (dt STRING) STORED AS TEXTFILE;
      {% endfor %}
"""
DAILY = """\
  - name: daily
    sql: |
      INSERT OVERWRITE TABLE dw.sales PARTITION (dt = '{{ window.start }}')
      SELECT user_id, sum(amount) FROM ods.orders WHERE dt = '{{ window.start }}' GROUP BY user_id;
"""
TOTAL = """\
  - name: total
    sql: |
      INSERT OVERWRITE TABLE dw.totals PARTITION (dt = '{{ window.start }}')
      SELECT user_id, sum(amount) FROM (
        SELECT user_id, amount FROM dw.totals WHERE dt = '{{ window.start | shift("-1d") }}'
        UNION ALL
        SELECT user_id, amount FROM ods.orders WHERE dt = '{{ window.start }}'
      ) amounts GROUP BY user_id;
"""
STAGES = {1: TABLES + TOTAL, 2: TABLES + DAILY + TOTAL.replace("ods.orders", "dw.sales")}
TEST = """\
  - name: t{number}
    date: 2024-03-02
    given:
      ods.orders:
        columns: {{user_id: STRING, amount: BIGINT, dt: STRING}}
        rows: [{{user_id: u1, amount: {number}, dt: 2024-03-01}}]
      dw.totals: [{{user_id: u1, amount: 10, dt: 2024-02-29}}]
    expect:
      dw.totals/dt=2024-03-01: [{{user_id: u1, amount: {total}}}]
"""


def clients() -> dict[str, dict[str, str]]:
    """The variables that choose each client."""
    subprocess.run([ENGINES / "install-spark4"], check=True)
    spark4 = Path(os.environ["HQLGEN_ENGINES_CACHE"]) / "spark4"
    from_pip = {
        "HQLGEN_CLIENT": str(spark4 / "pyspark" / "bin" / "spark-sql"),
        "SPARK_HOME": str(spark4 / "pyspark"),
        "SPARK_LOCAL_IP": "127.0.0.1",
        "JAVA_HOME": str(spark4 / "jdk"),
    }
    return {
        "Spark 4, as pip installs it": from_pip,
        "Spark 3.5, tuned": {"HQLGEN_CLIENT": "spark-sql"},
        "Hive 2.3, tuned": {"HQLGEN_CLIENT": "hive"},
    }


def seconds(hqlgen: Path, root: Path, client: dict[str, str], stages: str, count: int) -> float:
    tests = "".join(TEST.format(number=number, total=10 + number) for number in range(count))
    (root / "job.yaml").write_text(f"{stages}tests:\n{tests}")
    folders = {"HQLGEN_STATE_DIR": str(root / "state"), "HQLGEN_LAB_DATA": str(root / "data")}
    environment = os.environ | client | folders
    start = time.perf_counter()
    ended = subprocess.run([hqlgen, "test", "job.yaml"], cwd=root, env=environment, capture_output=True, check=False)
    if not ended.stdout.decode().endswith(f"{count} passed, 0 failed\n"):
        raise SystemExit((ended.stdout + ended.stderr).decode())
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hqlgen", type=Path, required=True)
    hqlgen = parser.parse_args().hqlgen.resolve()
    print("| Client | Tasks in a test | One test, seconds | Ten tests | Ratio | Its range |\n|---|--:|--:|--:|--:|--:|")
    for (name, client), (tasks, stages) in itertools.product(clients().items(), STAGES.items()):
        with tempfile.TemporaryDirectory() as folder:
            # The first start creates the metastore, which would make one test look slower than it is.
            seconds(hqlgen, Path(folder), client, stages, 1)
            rounds = [[seconds(hqlgen, Path(folder), client, stages, count) for count in (1, 10)] for _ in range(5)]
        one, ten = (statistics.median(times) for times in zip(*rounds, strict=True))
        ratios = [many / single for single, many in rounds]
        ratio = f"{statistics.median(ratios):.2f} × | {min(ratios):.2f} to {max(ratios):.2f}"
        print(f"| {name} | {tasks} | {one:.1f} | {ten:.1f} | {ratio} |", flush=True)


if __name__ == "__main__":
    main()
