"""The link and `g`, with an ssh config that was written for logins, through a real ssh and sshd."""

import shutil

import pytest

from tests.support.visits import Visit, problem, wait_up


def configure(far, lines):
    with (far.folder / "config").open("a") as file:
        file.write(lines)


@pytest.fixture
def visit(far, fake, sayso, tmux):
    """Opens the board, with a session on the host."""
    with far.there():
        agent = fake(project="api")
    visits = []

    def make():
        board = sayso.open(tmux, "--ssh", "box")
        visits.append(Visit(far, tmux, board))
        wait_up("box")
        agent.env |= visits[0].env
        with far.there():
            agent.tell("SessionStart")
        board.wait_for("box:api")
        return visits[0]

    yield make
    for each in visits:
        each.far_tmux.close()


def test_the_link_and_g_work_whatever_the_config_does_at_a_login(far, visit, home):
    (far.home / ".bashrc").write_text("echo Welcome; echo 'stty: not a tty' >&2; printf 'half a line'\n")
    configure(
        far,
        "RemoteCommand tmux new -A -s main\nRequestTTY force\n"
        "SessionType none\nStdinNull yes\nForkAfterAuthentication yes\n"
        f"PermitLocalCommand yes\nLocalCommand touch {home}/local-command; cat\n"
        # The port is taken, as it is while the user is logged in.
        f"LocalForward 127.0.0.1:{far.cable.port} 127.0.0.1:1\nExitOnForwardFailure yes\n"
        f"ControlMaster auto\nControlPath {far.folder}/shared\nEscapeChar y\n"
        "IgnoreUnknown UseKeychain\nUseKeychain yes\n",
    )
    going = visit()
    going.go()
    going.wait_arrived()
    assert not (far.folder / "shared").exists()
    assert not (home / "local-command").exists()
    going.detach()


def test_a_window_that_fails_stays_and_says_why(far, visit):
    going = visit()
    far.configure(key="other_key")
    going.go()
    assert "Permission denied" in going.read_failure()

    far.configure()
    (far.home / ".bashrc").write_text("echo This account is closed; exit 0\n")
    going.go()
    assert "This account is closed" in going.read_failure()

    (far.home / ".bashrc").unlink()
    going.far_tmux.run("kill-pane", "-t", going.target)
    going.go()
    assert f"can't find pane: {going.target}" in going.read_failure()
    assert going.far_tmux.run("list-sessions", "-F", "#S") == "s0"


def test_a_quiet_ssh_still_says_that_the_key_was_refused(far, sayso):
    far.configure(key="other_key")
    configure(far, "LogLevel QUIET\n")
    sayso.serve("--ssh", "box")
    assert "ssh-add" in problem("box")


def test_a_login_that_runs_no_command_is_quoted(far, sayso):
    (far.home / ".bashrc").write_text("echo This account is closed; exit 0\n")
    sayso.serve("--ssh", "box")
    assert problem("box").startswith("This account is closed. Check that `ssh box echo ok`")


def test_an_ssh_that_lacks_the_newer_options_is_not_given_them(far, fake, sayso, home):
    with far.there():
        fake()
    ssh = home / "tmp" / "bin" / "ssh"
    refuse = 'case "$*" in *SessionType*) echo "Bad configuration option" >&2; exit 255;; esac'
    ssh.write_text(ssh.read_text().replace("\n", f"\n{refuse}\n", 1))
    assert shutil.which("ssh") == str(ssh)
    sayso.serve("--ssh", "box")
    wait_up("box")


def test_a_hosts_command_may_begin_with_ssh_which_joins_its_words(far, visit, sayso):
    configure(far, "RemoteCommand tmux new -A -s main\nRequestTTY force\n")
    sayso.run("hosts", "add", "box", "ssh", "box", "env", f"PROOF={far.home}")
    going = visit()
    going.go()
    going.wait_arrived()
