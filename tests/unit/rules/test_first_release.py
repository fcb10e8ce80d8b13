"""The rules in `rules.toml` keep their meaning."""


def test_exact_rules_still_cover_a_pipe_together_beside_grants(shop):
    shop.grant("mydb; git log")
    shop.add("prefix", "git log")
    shop.add("command", "mydb")
    assert shop.answer("git log | mydb") == "allow"
    assert shop.answer("echo 'select 1' | mydb") == "card"


def test_a_prefix_does_not_cover_a_program_in_a_heredoc(shop):
    shop.add("prefix", "python3")
    assert shop.answer("python3 <<'E'\nprint(1)\nE") == "card"


def test_output_may_not_replace_a_temporary_file_that_a_rule_runs(shop):
    shop.add("prefix", "echo")
    shop.add("command", "sh TEMP/run.sh")
    assert shop.answer("sh TEMP/run.sh") == "allow"
    assert shop.answer("echo make > TEMP/other.sh") == "allow"
    assert shop.answer("echo make > TEMP/run.sh") == "card"
    assert shop.grant("echo make > TEMP/run.sh") == []


def test_a_rule_for_cd_still_lets_a_line_leave_the_project(shop):
    shop.add("prefix", "make", project=None)
    assert shop.answer("cd ../notes && make") == "card"
    shop.add("prefix", "cd")
    assert shop.answer("cd ../notes && make") == "allow"


def test_a_path_that_is_denied_to_file_tools_still_does_not_stop_a_prefix(shop):
    shop.add("prefix", "cat")
    shop.add("path", "/**/README.md", "deny")
    assert shop.answer("cat README.md") == "allow"
