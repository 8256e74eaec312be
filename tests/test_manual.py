import re

import pytest

from harness import tool


def commands(box):
    return re.findall(r"^  (\S+)  ", box.cuweld("--help").stdout, re.MULTILINE)


def test_every_command_has_examples_and_a_section_of_the_man_page(box):
    box.write("cuweld.1", box.cuweld("manual").stdout.encode())
    page = box.run(tool("groff"), "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=500n", "cuweld.1")
    assert page.stderr == "" and len(commands(box)) > 5
    for command in commands(box):
        usage, examples = box.cuweld("help", command).stdout.split("\nExamples:\n")
        assert "cuweld" in examples
        for text in [examples.splitlines()[0].strip(), *re.findall(r"^  (-[-\w]+)", usage, re.MULTILINE)]:
            assert text in page.stdout


@pytest.mark.parametrize("line, offered", [
    ("doc", "doctor"), ("doctor --j", "--json"), ("doctor app --gpu sm_9", "sm_90"), ("doctor --gpu = sm_9", "sm_90"),
    ("editor v", "vscode"), ("explain glibc", "glibc-too-new"), ("doctor --toolkit d", "")])
def test_bash_completion(box, line, offered):
    script = 'source <(cuweld completion bash); COMP_WORDS=(cuweld "$@") COMP_CWORD=$#; _cuweld; echo "${COMPREPLY[*]}"'
    assert box.run("bash", "-c", script, "bash", *line.split()).stdout.strip() == offered


def test_zsh_completion(box):
    """Types at a real zsh, through a pseudo-terminal."""
    box.write("functions/_cuweld", box.cuweld("completion", "zsh").stdout.encode())
    driver = box.write("type.zsh", r"""
        zmodload zsh/zpty
        zpty shell zsh -f -i
        zpty -w shell 'fpath=(./functions $fpath); autoload -U compinit; compinit -uD; cuweld() { print "<$*>" }'
        for line; do zpty -w shell "cuweld $line"; done
        zpty -w shell exit
        while zpty -r shell reply; do print -r -- $reply; done
    """)
    lines = {"doc\t--j\t": "doctor --json", "editor v\t": "editor vscode", "explain glibc\t": "explain glibc-too-new"}
    lines.update({f"{command} --hel\t": f"{command} --help" for command in commands(box)
                  if "\nOptions:" in box.cuweld("help", command).stdout})
    screen = box.run(tool("zsh"), driver, *lines, timeout=120).stdout
    assert [done for done in lines.values() if f"<{done}>" not in screen] == []
