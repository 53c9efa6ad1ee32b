"""`stepc report --html`, in Firefox."""

import json
import re
import subprocess

import browser
import pytest

SPIRALS = browser.ROOT / "examples/spirals.mlir"
MARKUP = "</script><img src=x onerror=document.title='run'><!--<b>&amp;é"


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    with browser.started(tmp_path_factory.mktemp("firefox")) as started:
        yield started


@pytest.fixture
def show(firefox, tmp_path):
    def show(source, *options):
        """Opens the page of a step, and gives its report."""
        artifact, page = tmp_path / "step.stepc", tmp_path / "page.html"
        subprocess.run(["stepc", "compile", source, "-o", artifact, *options], check=True)
        subprocess.run(["stepc", "report", artifact, "--html", "-o", page], check=True)
        firefox.open(page)
        return json.loads(subprocess.check_output(["stepc", "report", artifact, "--json"]))

    return show


def box_of(firefox, selector):
    return firefox.each(selector, "e.getBoundingClientRect().toJSON()")[0]


def seconds_of(text):
    number, unit = text.split()
    return float(number) * {"s": 1, "ms": 1e-3, "µs": 1e-6, "ns": 1e-9}[unit]


def test_the_page_draws_the_report_and_loads_nothing(firefox, show):
    report = show(SPIRALS, "--ranks", "2", "--accumulate", "2", "--amp", "bf16")
    assert firefox.evaluate("performance.getEntriesByType('resource').length") == 0
    assert firefox.each("[src], [href]") == []
    assert firefox.each("#passes td:first-child") == [each["name"] for each in report["passes"]]
    assert len(firefox.each("#buckets tbody tr")) == report["collectives"] > 0
    assert sum(map(int, firefox.each("#casts td:last-child"))) == report["casts"] > 0
    assert {"parameter", "optimizer", "arena"} <= {*firefox.each("#memory td:first-child")}
    assert firefox.each("#cache p") == [report["cache_miss_reason"]]

    for kind in ("product", "kernel", "transfer"):
        assert box_of(firefox, f"#timeline .{kind}")["width"] > 1
    for kind in ("activations", "gradients", "weight_copies"):
        assert box_of(firefox, f"#memory-curve .{kind}")["height"] > 1
    predicted = seconds_of(firefox.each(".figures strong")[1])
    assert predicted == pytest.approx(report["prediction"]["step_seconds"], rel=0.02)


def test_pointing_names_a_command_and_dragging_zooms(firefox, show):
    show(SPIRALS)
    product = box_of(firefox, "#timeline .product")
    point = (product["left"] + 2, product["top"] + 5)
    firefox.mouse(point)
    assert firefox.each("#tip strong")[0].startswith("matmul 64x32x2")
    assert re.search(r"spirals\.mlir:\d+", firefox.each("#tip code")[0])

    whole = firefox.each("svg text")
    firefox.mouse("Down", (point[0] + 100, point[1]), "Up")
    assert firefox.each("svg text") != whole
    firefox.mouse(point, "Down", "Up", "Down", "Up")
    assert firefox.each("svg text") == whole


def test_each_stage_has_a_lane_and_waits_for_the_one_before(firefox, show):
    show(SPIRALS, "--ranks", "2", "--stages", "2", "--accumulate", "4")
    assert {"stage 0", "stage 1"} <= {*firefox.each("#timeline text")}
    first, second = firefox.each("#timeline .product", "e.getBoundingClientRect().toJSON()")
    assert first["left"] < second["left"] < second["right"] < first["right"]


def test_names_from_the_program_stay_text(firefox, show, tmp_path):
    source = tmp_path / "named.mlir"
    source.write_text(
        f"""train.state parameter @"{MARKUP}" : tensor<4xf32>
        train.step @train(%x: tensor<4xf32>) {{
          %y = train.exp %x : tensor<4xf32> loc("{MARKUP}":1:2)
          train.commit @"{MARKUP}" = %y : tensor<4xf32>
          train.return
        }}""",
        encoding="utf-8",
    )
    show(source)
    assert firefox.each("#states td.name") == [MARKUP]
    assert firefox.each("#commands td.name") == [f"{MARKUP}:1:2"]
    kernel = box_of(firefox, "#timeline .kernel")
    firefox.mouse((kernel["left"] + 20, kernel["top"] + 5))
    assert firefox.each("#tip code") == [f"{MARKUP}:1:2"]
    assert firefox.each("img, b") == []
    assert len(firefox.each("script")) == 2
    assert firefox.evaluate("document.title") == "stepc report"
