def test_old_folders_do_not_pile_up(project, monkeypatch, tmp_path):
    monkeypatch.setenv("PYTEST_DEBUG_TEMPROOT", str(tmp_path))
    project.dna(tests="def test_writes(module, tmp_path): (tmp_path / 'out').touch()")
    assert all(project.check().ok for _ in range(6))
    assert len(list(tmp_path.glob("pytest-of-*/pytest-[0-9]*"))) == 3
