from cldfbench_dualcwe import report


def test_report_preserves_edited_file(run_copy):
    (run_copy / "report.html").write_text("edited")
    update = report(run_copy, ())
    assert update.files == [run_copy / "report-2.html"]
    assert "You edited" in update.notes[0]
    assert (run_copy / "report.html").read_text() == "edited"
