"""Tests the installed package. python.slow.test.ts runs this."""

import importlib.util
import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
import unittest
import warnings
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import eforest
import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.testing import assert_frame_equal

n = np.arange(600)
FRAME = pd.DataFrame(
    {
        "small": (n % 7).astype("int8"),
        "weight": (n % 5 / 4).astype("float32"),
        "count": pd.array(np.where(n % 11 == 0, None, n % 3), dtype="Int64"),
        "size": pd.Categorical.from_codes(n % 2, ["S", "L", "unused"], ordered=True),
        "town": np.array(["Köln", "東京", "007"])[n % 3],
        "member": n % 4 == 0,
        "day": pd.Timestamp("2024-01-01", tz="Europe/Oslo") + pd.to_timedelta(n % 6, "D"),
    },
).set_axis(pd.MultiIndex.from_arrays([n[::-1], n % 2], names=["a", "b"]))


def processes_in(folder):
    lines = subprocess.check_output(["ps", "-A", "-ww", "-o", "args="], text=True).splitlines()
    return [line for line in lines if folder in line]


class Frames(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.model = cls.enterClassContext(eforest.train(FRAME, trees=80))
        cls.model.save(cls.folder / "m.eforest")

    def test_index_and_types_come_back_through_parquet(self):
        self.model.encode(FRAME).to_parquet(self.folder / "codes.parquet")
        codes = pd.read_parquet(self.folder / "codes.parquet")
        assert_frame_equal(self.model.decode(codes), FRAME)
        assert_frame_equal(self.model.decode(codes.iloc[5:9]), FRAME.iloc[5:9])
        assert_frame_equal(self.model.decode(self.model.encode(FRAME.iloc[:0])), FRAME.iloc[:0])

    def test_a_private_model_is_saved_as_a_private_one(self):
        private, copy = self.folder / "private.eforest", self.folder / "copy.eforest"
        private.touch(0o600)
        self.model.save(private)
        with eforest.load(private) as model:
            model.save(copy)
        self.assertEqual([path.stat().st_mode & 0o777 for path in (private, copy)], [0o600, 0o600])

    def test_an_arrow_table_gives_one_back(self):
        table = pa.Table.from_pandas(FRAME, preserve_index=False)
        self.assertEqual(self.model.decode(self.model.encode(table)).to_pydict(), table.to_pydict())

    def test_fill_changes_only_holes(self):
        holed = FRAME.assign(key=n + 2**60)
        holed.iloc[3, 1] = np.nan
        filled = self.model.fill(holed, id="key")
        self.assertFalse(filled.isna().any(axis=None))
        assert_frame_equal(filled.mask(holed.isna()), holed.mask(holed.isna()))

    def test_scores_have_the_index_and_warnings_their_codes(self):
        odd = FRAME.iloc[:50].assign(town=["Köln"] * 49 + ["Bern"])
        with self.assertWarns(eforest.EforestWarning) as caught:
            scores = self.model.score(odd)
        self.assertEqual(
            (caught.warning.code, caught.warning.row, caught.filename), ("UNSEEN_CATEGORY", 49, __file__)
        )
        self.assertTrue(scores.index.equals(odd.index))
        self.assertGreater(scores["percentile"].iloc[-1], 99)

    def test_errors_have_codes(self):
        codes = self.model.encode(FRAME)
        codes.attrs["eforest.fingerprint"] = "0" * 32
        (self.folder / "junk").write_text("no model")
        for code, call in [
            ("WRONG_MODEL", lambda: self.model.decode(codes)),
            ("BAD_OPTION", lambda: self.model.encode(FRAME, colour="red")),
            ("BAD_OPTION", lambda: eforest.train(FRAME, colour="red")),
            ("BAD_MODEL", lambda: eforest.load(self.folder / "junk")),
        ]:
            with self.assertRaises(eforest.EforestError) as caught:
                call()
            self.assertEqual(caught.exception.code, code)

    def test_long_frames_are_cut_to_the_limits_of_a_server(self):
        command = [
            "eforest",
            "serve",
            self.folder / "m.eforest",
            "--port=0",
            "--max-body=1",
            "--log-level=error",
        ]
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, env=os.environ | {"EFOREST_TOKEN": "t"}
        ) as server:
            try:
                url = server.stdout.readline().decode().split()[-1]
                with self.assertRaisesRegex(eforest.EforestError, "UNAUTHORIZED"):
                    eforest.connect(url, "m")
                model = eforest.connect(url, "m", token="t")
                long = pd.concat([FRAME] * 20, ignore_index=True)
                # This column makes a batch of maxRows too long.
                assert_frame_equal(
                    model.decode(model.encode(long.assign(notes="x" * 400), ignore="notes")), long
                )
                bad = long.assign(small=["1"] * 11_000 + ["one"] * 1000)
                with self.assertRaises(eforest.EforestError) as caught:
                    model.encode(bad)
                self.assertEqual((caught.exception.row, caught.exception.column), (11_000, "small"))
            finally:
                server.terminate()

    def test_nothing_is_left_when_python_is_killed(self):
        script = "import eforest, sys; m = eforest.load(sys.argv[1]); print(flush=True); input()"
        with (
            tempfile.TemporaryDirectory() as folder,
            subprocess.Popen(
                [sys.executable, "-c", script, self.folder / "m.eforest"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=os.environ | {"TMPDIR": folder},
            ) as python,
        ):
            python.stdout.readline()
            self.assertEqual(len(processes_in(folder)), 2)
            python.send_signal(signal.SIGKILL)
            deadline = time.monotonic() + 60
            while processes_in(folder) and time.monotonic() < deadline:
                time.sleep(0.05)
            self.assertEqual((processes_in(folder), os.listdir(folder)), ([], []))


class Others(unittest.TestCase):
    def test_arrays_give_arrays(self):
        images = np.random.default_rng(0).integers(0, 2, (300, 3, 2), dtype=np.uint8)
        with eforest.train(images, trees=60) as model:
            codes = model.encode(images)
            np.testing.assert_array_equal(model.decode(codes), images, strict=True)
            self.assertEqual(model.score(images).shape, (300,))
            holed = np.ma.masked_array(images[:2], images[:2] == 0)
            self.assertTrue(np.isfinite(model.fill(holed)).all())
        with self.assertRaisesRegex(eforest.EforestError, "FOREST_CLOSED"):
            model.encode(images)

    def test_a_busy_server_is_asked_again(self):
        statuses = [503, 503, 200]

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                self.send_response_only(statuses.pop(0))
                self.send_header("Retry-After", "0")
                self.end_headers()
                self.wfile.write(json.dumps({"fingerprint": "f"}).encode())

        with HTTPServer(("127.0.0.1", 0), Handler) as server:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            self.assertEqual(eforest.connect(f"http://127.0.0.1:{server.server_port}", "m").fingerprint, "f")
            server.shutdown()

    def test_the_exporter_comes_with_it(self):
        self.assertEqual(
            Path(importlib.util.find_spec("eforest_export").origin).parent, Path(eforest.__file__).parents[1]
        )


if __name__ == "__main__":
    warnings.simplefilter("ignore", eforest.EforestWarning)
    unittest.main()
