import shutil
import subprocess

import pytest

# Each prints what the shell offers for the last word of the line in $LINE.
DRIVERS = {
    "bash": (
        'source "$SCRIPT"; read -ra COMP_WORDS <<<"$LINE"; [[ $LINE != *" " ]] || COMP_WORDS+=("");'
        'COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _tracecost; printf "%s\\n" "${COMPREPLY[@]}"'
    ),
    "zsh": (
        "compdef() { : }; _files() { : }; compadd() { shift; print -l -- ${(M)@:#$PREFIX*} };"
        'source "$SCRIPT"; words=("${(@s: :)LINE}"); CURRENT=$#words; PREFIX=$words[-1]; _tracecost'
    ),
    "fish": 'source "$SCRIPT"; complete -C "$LINE" | cut -f1',
}


@pytest.mark.parametrize("shell", DRIVERS)
def test_commands_flags_and_choices_complete(tracecost, tmp_path, shell):
    if shutil.which(shell) is None:
        pytest.skip(f"{shell} is not installed")
    script = tmp_path / "script"
    script.write_text(tracecost("completion", shell).stdout)

    def offers(line):
        settings = {"SCRIPT": script, "LINE": line, "HOME": tmp_path, "PATH": "/usr/bin:/bin"}
        command = [shutil.which(shell), "-c", DRIVERS[shell]]
        return subprocess.check_output(command, env=settings, cwd=tmp_path, text=True).split()

    assert offers("tracecost anno") == ["annotate"]
    assert offers("tracecost --vers") == ["--version"]
    assert offers("tracecost report t.json --form") == ["--format"]
    assert offers("tracecost report t.json --by mod") == ["module"]
    assert offers("tracecost estimate atte") == ["attention"]
    assert offers("tracecost estimate gemm --dty") == ["--dtype"]
    assert offers("tracecost annotate --log anno") == []
