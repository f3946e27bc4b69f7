"""Genie as a parser engine."""

import gzip
import json

import pytest


@pytest.mark.parametrize("corpus", ["genie-core", "genie-tail"])
def test_the_corpus_parses_as_in_real_genie(netsluice, shared, corpus):
    lines = gzip.decompress((shared / f"corpus/parsers/{corpus}.jsonl.gz").read_bytes()).decode()
    answers = netsluice("parse", "--batch", "--engine", "genie", stdin=lines).stdout.splitlines()
    pairs = zip(map(json.loads, lines.rstrip().split("\n")), map(json.loads, answers), strict=True)
    assert [case["id"] for case, answer in pairs if answer["parsed"] != case["expected"]] == []


def test_abbreviations_and_arguments_find_their_parser(netsluice):
    output = "Load for five secs: 1%/0%\nTime source is NTP\n05:26:38.035 EST Wed JAN 4 2019\n"
    parsed = netsluice("parse", "--os", "iosxe", "--command", "sh clo", "--engine", "genie", stdin=output)
    assert json.loads(parsed.stdout)["parsed"]["timezone"] == "EST"


@pytest.mark.parametrize(
    ("command", "reason"),
    [("show clock", "Parser Output is empty"), ("show nothing of the kind", "Could not find parser")],
)
def test_it_declines_what_it_does_not_understand(netsluice, command, reason):
    parsed = netsluice("parse", "--os", "iosxe", "--command", command, "--engine", "genie", stdin="banana\n")
    assert parsed.returncode == 1 and reason in parsed.stderr


def test_a_read_falls_to_genie_where_no_built_in_parser_answers(agent, simulator):
    server = agent(testbed=simulator().testbed)
    shown = server.ok("pyats_run_show_command", device_name="r1", command="show clock")
    assert shown["engine"] == "genie"


def test_without_its_packages_the_server_says_how_to_get_python(agent, tmp_path):
    server = agent(NETSLUICE_PYTHON_PACKAGES=str(tmp_path))
    refusal = server.fails("UNSUPPORTED", "pyats_run_dynamic_test", test_script_content="pass")
    assert "pip install" in refusal["remediation_hint"]
