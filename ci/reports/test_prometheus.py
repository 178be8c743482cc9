"""A real Prometheus on loopback scrapes the OpenMetrics export, and answers the dashboard's queries."""

import json
import re
import socket
import subprocess
import tempfile
import threading
import time
import unittest
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from string import Template
from urllib.error import URLError
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

from records import AWKWARD, load, meshgate

DASHBOARD = json.loads((Path(__file__).resolve().parents[2] / "reports/grafana-dashboard.json").read_text())
# Prometheus chooses its parser by the content type. A Pushgateway uses the second.
CONTENT_TYPES = {"openmetrics": "application/openmetrics-text; version=1.0.0", "text": "text/plain; version=0.0.4"}
RECORD_NAMES = ("picture", "awkward", "sweep", "matrix", "regressed-matrix")
JOBS = [f"{parser}/{record}" for parser in CONTENT_TYPES for record in RECORD_NAMES]
TIMEOUT_SECONDS = 60


class ExportHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        _, parser, record = self.path.split("/")
        self.send_response(200)
        self.send_header("Content-Type", CONTENT_TYPES[parser])
        self.end_headers()
        self.wfile.write(self.server.exports[record].encode())

    def log_message(self, *_):
        pass


class Prometheus(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        exporter = cls.enterClassContext(HTTPServer(("127.0.0.1", 0), ExportHandler))
        exporter.exports = {name: meshgate("report", name, "--format", "openmetrics") for name in RECORD_NAMES}
        threading.Thread(target=exporter.serve_forever, daemon=True).start()
        cls.addClassCleanup(exporter.shutdown)

        directory = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        targets = [{"targets": [f"127.0.0.1:{exporter.server_port}"]}]
        jobs = [{"job_name": job, "metrics_path": f"/{job}", "static_configs": targets} for job in JOBS]
        configuration = {"global": {"scrape_interval": "2s"}, "scrape_configs": jobs}
        (directory / "prometheus.yml").write_text(json.dumps(configuration))
        with socket.create_server(("127.0.0.1", 0)) as reserved:
            cls.address = f"127.0.0.1:{reserved.getsockname()[1]}"
        command = ("prometheus", f"--web.listen-address={cls.address}", "--log.level=error")
        cls.addClassCleanup(cls.enterClassContext(subprocess.Popen(command, cwd=directory)).terminate)
        cls.wait_for_scrapes()

    @classmethod
    def wait_for_scrapes(cls):
        deadline, scraped = time.monotonic() + TIMEOUT_SECONDS, []
        while len(scraped) < len(JOBS):
            assert time.monotonic() < deadline, f"Prometheus ingested only {scraped} in {TIMEOUT_SECONDS} s"
            time.sleep(0.3)
            try:
                scraped = [series["metric"]["job"] for series in cls.run_query("up == 1")]
            except URLError:
                continue

    @classmethod
    def run_query(cls, query):
        url = f"http://{cls.address}/api/v1/query?{urlencode({'query': query})}"
        with build_opener(ProxyHandler({})).open(url, timeout=TIMEOUT_SECONDS) as response:
            return json.load(response)["data"]["result"]

    def test_each_dashboard_query_returns_data_for_a_run_and_a_matrix(self):
        variables = {variable["name"]: variable for variable in DASHBOARD["templating"]["list"]}
        queries = [
            Template(target["expr"]).substitute(device=".*", case=".*", counter=".*", statistic=statistic)
            for panel in DASHBOARD["panels"]
            for target in panel["targets"]
            for statistic in variables["statistic"]["query"].split(",")
        ]
        for name in ("device", "case", "counter"):
            metric, label = re.fullmatch(r"label_values\((\w+), (\w+)\)", variables[name]["query"]).groups()
            queries.append(f'{metric}{{{label}!=""}}')
        for query in queries:
            jobs = {series["metric"]["job"] for series in self.run_query(query)}
            self.assertLessEqual({"openmetrics/picture", "text/picture", "openmetrics/matrix"}, jobs, query)

    def test_values_and_names_arrive_unchanged(self):
        (case,) = load("awkward")["cases"]
        for parser in CONTENT_TYPES:
            for family, field in (("frame", "frame_ms"), ("cpu", "cpu_ms")):
                (series,) = self.run_query(f'meshgate_{family}_seconds{{job="{parser}/awkward", statistic="max"}}')
                self.assertEqual(series["metric"]["case"], AWKWARD)
                self.assertEqual(float(series["value"][1]), case[field]["max"] / 1000)
        (series,) = self.run_query('meshgate_exit_code{job="text/picture"}')
        self.assertEqual(series["value"][1], "1")
