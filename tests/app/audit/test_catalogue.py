from sentinel.app.audit.catalogue import find

DEFINITION = """\
title: Größe – “small”
prompt: "{{question}}"
outcomes:
  agrees: {choice: [yes, no], equals: yes}
"""


def test_an_audit_saved_on_windows_keeps_its_text(tmp_path):
    (tmp_path / "mine.yaml").write_bytes(DEFINITION.replace("\n", "\r\n").encode("cp1252"))
    assert find(str(tmp_path / "mine.yaml")).title == "Größe – “small”"
