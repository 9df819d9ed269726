import re
from collections import Counter

from cldfbench_dualcwe.html_report.bundling import SCRIPT_DIRECTORY, bundle_scripts, read_asset


def test_read_asset_strips_comments_and_indentation(tmp_path):
    path = tmp_path / "module.js"
    path.write_text('// a\n/**\n * b\n */\nf(\n  "http://c", // d\n\n  /** e */\n  2 * 3,\n);\n')
    assert read_asset(path) == 'f(\n"http://c", // d\n2 * 3,\n);\n'


def test_bundle_orders_modules_by_dependency(tmp_path):
    (tmp_path / "a.js").write_text('import {\n  one,\n} from "#report/b.js";\n\nuse(one);\n')
    (tmp_path / "b.js").write_text("export const one = 1;\n")
    assert bundle_scripts(tmp_path) == '"use strict";\n{\nconst one = 1;\nuse(one);\n}'


def test_scripts_support_scope_hoisting():
    sources = "".join(path.read_text("utf-8") for path in SCRIPT_DIRECTORY.rglob("*.js"))
    declaration = r"^(?:export )?(?:async )?(?:function|class|const|let) (\w+)"
    name_counts = Counter(re.findall(declaration, sources, re.MULTILINE))
    assert len(name_counts) > 100
    assert [name for name, count in name_counts.items() if count > 1] == []
    assert not re.search(r"^import \{[^}]* as ", sources, re.MULTILINE)
    assert not re.search(r"^import |</script|<!--", bundle_scripts(), re.MULTILINE)
