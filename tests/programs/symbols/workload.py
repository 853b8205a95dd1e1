"""workload.py SECONDS: a mix of the interpreter and its C modules."""
import hashlib
import json
import re
import sys
import time


def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


end = time.process_time() + float(sys.argv[1])
while time.process_time() < end:
    text = json.dumps([{"key": i, "name": str(i) * 3} for i in range(2000)])
    rows = sorted(json.loads(text), key=lambda row: row["name"])
    re.findall(r"\d+", text)
    hashlib.sha256(text.encode()).hexdigest()
    fibonacci(18)
