"""The helper process that runs Graphviz. It is run as a script, and imports nothing of Statedeck.

It reads a line `FORMAT LENGTH` and that many bytes of DOT, and answers with a line `LENGTH` and the file.
"""

import os
import signal
import sys
import tempfile
from pathlib import Path
from xml.sax.saxutils import escape

_HOST_FONTS = (
    "/usr/share/fonts",
    "/usr/local/share/fonts",
    "~/.fonts",
    "~/.local/share/fonts",
    "/System/Library/Fonts",
    "/Library/Fonts",
    "WINDOWSFONTDIR",
)
# A font of colour emoji holds bitmaps of one size. Unless told to scale them, Cairo draws them at that size.
_SCALE_BITMAPS = """
<match target="font">
  <test name="outline"><bool>false</bool></test>
  <edit name="pixelsizefixupfactor">
    <divide><name target="pattern">pixelsize</name><name target="font">pixelsize</name></divide>
  </edit>
  <edit name="matrix">
    <matrix>
      <name>pixelsizefixupfactor</name><double>0</double><double>0</double><name>pixelsizefixupfactor</name>
    </matrix>
  </edit>
</match>
"""


def font_configuration(vendored: str) -> str:
    """Our font first, and the host's for the scripts that it lacks. A host may have no configuration."""
    host = os.environ.get("STATEDECK_FONT_PATH")
    folders = [vendored, *(_HOST_FONTS if host is None else filter(None, host.split(os.pathsep)))]
    listed = "".join(f"<dir>{escape(folder)}</dir>" for folder in folders)
    cache = '<cachedir prefix="xdg">statedeck-fonts</cachedir>'
    return f"<fontconfig>{listed}{cache}{_SCALE_BITMAPS}</fontconfig>"


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent ends this process, by closing its input.
    requests, answers = sys.stdin.buffer, sys.stdout.buffer
    with tempfile.TemporaryDirectory() as folder:
        configuration = Path(folder) / "fonts.conf"
        configuration.write_text(font_configuration(sys.argv[1]), encoding="utf-8")
        os.environ["FONTCONFIG_FILE"] = str(configuration)
        sys.path.append(sys.argv[2])
        from pygraphviz import AGraph

        # Fonts load at the first text drawn. Doing it now keeps that out of the first request's time.
        AGraph(string="digraph { a [fontname=Inter] }").draw(format="png", prog="dot")
    answers.write(b"0\n")
    answers.flush()
    while header := requests.readline():
        file_format, length = header.split()
        graph = AGraph(string=requests.read(int(length)).decode())
        drawn = graph.draw(format=file_format.decode(), prog="dot")
        graph.close()
        answers.write(b"%d\n%b" % (len(drawn), drawn))
        answers.flush()


if __name__ == "__main__":
    main()
