"""report_work.py SECONDS: a program worth profiling, with many libraries, system calls and children."""
import bz2
import hashlib
import json
import lzma
import re
import sqlite3
import subprocess
import sys
import tempfile
import time
import zlib


def work() -> None:
    rows = [{"number": number, "text": str(number) * 3} for number in range(3000)]
    text = json.dumps(rows)
    json.loads(text)
    re.findall(r"\d+", text)
    database = sqlite3.connect(":memory:")
    database.execute("create table t(number, text)")
    database.executemany("insert into t values(:number, :text)", rows)
    database.execute("select * from t order by text").fetchall()
    database.close()
    data = text.encode()
    hashlib.sha256(zlib.compress(data) + bz2.compress(data[:20000]) + lzma.compress(data[:9000])).digest()
    with tempfile.TemporaryFile() as file:
        file.write(data * 10)
    subprocess.run(["ls", "-lR", "/usr/include/linux"], stdout=subprocess.DEVNULL, check=True)


if __name__ == "__main__":
    while time.process_time() < float(sys.argv[1]):
        work()
