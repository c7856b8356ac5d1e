"""Scenario results as JUnit XML, which CI servers read."""

from xml.etree import ElementTree

from statedeck.simulation.scenario_files import ScenarioResult
from statedeck.text import printable


def junit_xml(results: list[ScenarioResult]) -> bytes:
    """One suite for each file."""
    root = ElementTree.Element("testsuites", _totals("statedeck", results))
    for file in dict.fromkeys(result.file for result in results):
        own = [result for result in results if result.file == file]
        suite = ElementTree.SubElement(root, "testsuite", _totals(file, own))
        for result in own:
            place = dict.fromkeys(("classname", "file"), printable(file))
            name, time = printable(result.name), f"{result.seconds:.3f}"
            case = ElementTree.SubElement(suite, "testcase", place, name=name, time=time)
            for tag, found in (("error", result.errors), ("failure", result.failures)):
                if found:
                    problem = ElementTree.SubElement(case, tag, message=printable(found[0].finding.message))
                    problem.text = "\n".join(printable(str(each)) for each in found)
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, encoding="utf-8", xml_declaration=True)) + b"\n"


def _totals(name: str, results: list[ScenarioResult]) -> dict[str, str]:
    statuses = [result.status for result in results]
    return {
        "name": printable(name),
        "tests": str(len(results)),
        "failures": str(statuses.count("failed")),
        "errors": str(statuses.count("error")),
        "time": f"{sum(result.seconds for result in results):.3f}",
    }
