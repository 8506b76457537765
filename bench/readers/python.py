"""The side of a race for the readers that run in Python. It answers the requests of harness/child.mjs, and hands a result
over as an Arrow IPC file when a digest is wanted. A task returns (before, run, export).

With a reader's name as its argument, it prints that reader's version, or fails if the reader cannot be used."""
import gc
import json
import os
import sys
import time


def resident(field):
    """Bytes, or None where there is no /proc."""
    if not os.path.exists("/proc/self/status"):
        return None
    with open("/proc/self/status") as status:
        return next(int(line.split()[1]) * 1024 for line in status if line.startswith(field))


IDLE = resident("VmRSS")


def export_tables(tables, path):
    import pyarrow as pa

    with pa.ipc.new_stream(path, tables[0].schema) as writer:
        for table in tables:
            writer.write_table(table)


def pyarrow(args):
    import pyarrow as pa
    import pyarrow.parquet as pq

    pa.set_cpu_count(1)
    pa.set_io_thread_count(1)

    def read(path, turn):
        """Neither way is the faster on all files, so they take turns."""
        file = pq.ParquetFile(path, memory_map=True, pre_buffer=False)
        if turn % 2:
            return file.read(use_threads=False)
        return pa.Table.from_batches(file.iter_batches(65536, use_threads=False), file.schema_arrow)

    return None, lambda turn: [read(path, turn) for path in args["files"]], export_tables


def pyarrow_take(args):
    import pyarrow as pa
    import pyarrow.dataset as ds

    pa.set_cpu_count(1)
    pa.set_io_thread_count(1)
    return None, lambda turn: [ds.dataset(args["files"]).take(args["positions"], use_threads=False)], export_tables


def polars(args):
    import polars as pl

    def export(frame, path):
        frame.write_ipc_stream(path, compat_level=pl.CompatLevel.oldest())

    return None, lambda turn: pl.read_parquet(args["files"], hive_partitioning=False, glob=False), export


def connect_with_httpfs():
    import duckdb

    # A distribution's own build of the extension has no signature of DuckDB's, so it is loaded only when it is named.
    own_build = os.environ.get("DUCKDB_HTTPFS")
    # DuckDB has one request open for each thread.
    config = {"threads": 8, "autoinstall_known_extensions": False, "allow_unsigned_extensions": bool(own_build)}
    connection = duckdb.connect(config=config)
    connection.load_extension(own_build or "httpfs")
    return connection


def duckdb(args):
    import pyarrow  # DuckDB would import it during the first run.

    source = f"read_parquet({args['urls']!r})"
    connection = None

    def before():
        """A new database has nothing cached but the first footer, as a data set that has just been opened."""
        nonlocal connection
        connection = connect_with_httpfs()
        connection.execute("SET parquet_metadata_cache = true; SET enable_http_metadata_cache = true")
        connection.execute(f"DESCRIBE FROM {source}").fetchall()

    def run(turn):
        return [connection.execute(f"FROM {source} {args['sql']}").to_arrow_table()]

    return before, run, export_tables


def export_file_names(paths, path):
    import pyarrow as pa

    export_tables([pa.table({"file": [os.path.basename(name) for name in paths]})], path)


def deltalake(args):
    import pyarrow as pa
    import pyarrow.compute as pc
    from deltalake import DeltaTable

    def run(turn):
        """Filtering the table of add actions is several times quicker than planning through a pyarrow dataset."""
        files = pa.table(DeltaTable(args["folder"]).get_add_actions(flatten=True))
        may_hold = pc.and_(pc.less_equal(files["min.id"], args["id"]), pc.greater_equal(files["max.id"], args["id"]))
        return files["path"].filter(may_hold).to_pylist()

    return None, run, export_file_names


def pyiceberg(args):
    from pyiceberg import manifest
    from pyiceberg.io import pyarrow as _  # PyIceberg would import it during the first run.
    from pyiceberg.table import StaticTable

    os.chdir(args["folder"])
    where = " AND ".join(f"{name} = {args[name]}" for name in ("day", "id") if name in args)

    def run(turn):
        tasks = StaticTable.from_metadata("metadata/v1.metadata.json").scan(where).plan_files()
        return [task.file.file_path for task in tasks]

    # Every run opens the table anew, so none may use the manifests that the one before it kept.
    return manifest._manifest_cache.clear, run, export_file_names


def timed(work):
    cpu, started = time.process_time(), time.perf_counter()
    output = work()
    return output, {"elapsed": (time.perf_counter() - started) * 1000, "cpu": (time.process_time() - cpu) * 1000}


def answer(request):
    global before, run, export
    if request["do"] == "prepare":
        (before, run, export), reply = timed(lambda: globals()[request["task"]](request["args"]))
        return reply
    if request["do"] == "before":
        if before:
            before()
        return {}
    output, reply = timed(lambda: run(request.get("turn", 0)))
    if IDLE:
        reply.update(idleBytes=IDLE, residentBytes=resident("VmHWM"))
    if "exportTo" in request:
        export(output, request["exportTo"])
    del output
    gc.collect()
    return reply


if len(sys.argv) > 1:
    if sys.argv[1] == "duckdb":
        connect_with_httpfs()
    print(__import__(sys.argv[1]).__version__)
    sys.exit()

with os.fdopen(3, "w") as replies:
    for line in sys.stdin:
        try:
            reply = answer(json.loads(line))
        except Exception as error:
            reply = {"error": repr(error)}
        print(json.dumps(reply), file=replies, flush=True)
