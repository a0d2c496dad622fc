"""Each view's whole screen at 80x24, without its colours."""

from harness import FIXTURES
from terminal import ScreenCase


class WholeScreens(ScreenCase):
    def check(self, options, drawn):
        """In `drawn`, each line of the screen follows a bar."""
        self.start(FIXTURES / "released" / "kiln.txt", *options.split(),
                   environment="TERM=tmux-256color")
        self.press("C-l")  # takes the leading finding away
        want = [line.partition("|")[2] for line in drawn.strip().split("\n")]
        self.assertEqual([line.rstrip() for line in self.expect("q quit", without=["Why:"])], want)

    def test_flat(self):
        self.check("", """
            | kiln.txt   100 cycles   blocked ?
            | [1 Flat] 2 Category 3 Threads 4 Tree 5 Calls 6 Flame 7 Time 8 Why a Annotate
            | no filters                                                         8 functions
            |      Self▾          Total  Function                              Module
            |  40.0%  40 ███████  44.0%  heat                                  kiln
            |  20.0%  20 ███▌     20.0%  clay::mix                             libclay.so
            |  15.0%  15 ██▋      15.0%  pthread_cond_wait                     libc.so.6
            |  12.0%  12 ██▏      56.0%  fire                                  kiln
            |   7.0%   7 █▎       27.0%  glaze                                 kiln
            |   4.0%   4 ▊         4.0%  page_fault                            [kernel.kalls…
            |   2.0%   2 ▍         2.0%  script                                perf-10.map
            |   0.0%   0           100%  main                                  kiln
            |
            |
            |
            |
            |
            |
            |
            |
            | ────── ■ main program  ■ outside: libclay.so  ■ outside: libc.so.6  ■ kernel ─
            | heat   kiln   fire.c
            | self 40   total 44   called by fire 100%
            | Enter calls  / search  f focus  t threads  b blocked  o own  ? help  q quit
        """)

    def test_category(self):
        self.check("--view category", """
            | kiln.txt   100 cycles   blocked ?
            | 1 Flat [2 Category] 3 Threads 4 Tree 5 Calls 6 Flame 7 Time 8 Why a Annotate
            | no filters                                                        5 categories
            |    Of all▾          Category
            |  59.0%  59 ███████  ▸ main program
            |  20.0%  20 ██▍      ▸ outside: libclay.so ‹ glaze 100%
            |  15.0%  15 █▊       ▸ outside: libc.so.6 ‹ main 100%
            |   4.0%   4 ▌        ▸ kernel
            |   2.0%   2 ▎        ▸ JIT
            |
            |
            |
            |
            |
            |
            |
            |
            |
            |
            |
            | ────── ■ main program  ■ outside: libclay.so  ■ outside: libc.so.6  ■ kernel ─
            | main program
            | self 59   total 100
            | Enter calls  Right open  * callers  / search  b blocked  u undo  ? help  q quit
        """)

    def test_threads(self):
        self.check("--view threads", """
            | kiln.txt   100 cycles   blocked ?
            | 1 Flat 2 Category [3 Threads] 4 Tree 5 Calls 6 Flame 7 Time 8 Why a Annotate
            | no filters                                                           2 threads
            |    Of all▾  Thread            In exe  Mostly
            |  56.0%  56  10 kiln            92.9%  in heat
            |  44.0%  44  11 wheel           15.9%  in clay::mix
            |
            |
            |
            |
            |
            |
            |
            |
            |
            |
            |
            |
            |
            |
            | ────── ■ main program  ■ outside: libclay.so  ■ outside: libc.so.6  ■ kernel ─
            | 10 kiln   kiln
            | in heat
            | Enter filter  t pick  L labels  / search  x ignore  b blocked  ? help  q quit
        """)

    def test_tree(self):
        self.check("--view tree", """
            | kiln.txt   100 cycles   blocked ?
            | 1 Flat 2 Category 3 Threads [4 Tree] 5 Calls 6 Flame 7 Time 8 Why a Annotate
            | no filters
            |     Total▾           Self  Call tree                             Module
            |   100% 100 ███████   0.0%  ▾ main                                kiln
            |  56.0%  56 ███▉      0.0%   ▾ fire                               kiln
            |  44.0%  44 ███▏     40.0%    ▾ heat                              kiln
            |   4.0%   4 ▎         4.0%       page_fault                       [kernel.kalls…
            |  12.0%  12 ▉        12.0%      fire                              kiln
            |  27.0%  27 █▉        7.0%   ▸ glaze                              kiln
            |  15.0%  15 █        15.0%     pthread_cond_wait                  libc.so.6
            |   2.0%   2 ▏         2.0%     script                             perf-10.map
            |
            |
            |
            |
            |
            |
            |
            |
            | ────── ■ main program  ■ outside: libclay.so  ■ outside: libc.so.6  ■ kernel ─
            | main   kiln   main.c
            | total 100   self 0
            | Enter calls  e hottest  E all  i invert  / search  f focus  ? help  q quit
        """)

    def test_calls(self):
        self.check("--view calls --symbol fire", """
            | kiln.txt   100 cycles   blocked ?
            | 1 Flat 2 Category 3 Threads 4 Tree [5 Calls] 6 Flame 7 Time 8 Why a Annotate
            | no filters
            | fire   self 12   total 56   shares below are of this
            |     Total▾         In itself  Callers (2)
            |   100%  56 ███████      0.0%    main
            |  21.4%  12 █▌          21.4%  ▸ fire
            | -21.4% -12              0.0%    (recursion counted twice)
            |
            |     Total▾              Self  Callees (2)
            |  78.6%  44 █████▌      71.4%  ▸ heat
            |  21.4%  12 █▌          21.4%    fire
            |  21.4%  12 █▌          21.4%    (self)
            | -21.4% -12              0.0%    (recursion counted twice)
            |
            |
            |
            |
            |
            |
            | ────── ■ main program  ■ outside: libclay.so  ■ outside: libc.so.6  ■ kernel ─
            | main   kiln   main.c
            | 56 go from here to fire; 0 of them end there
            | Enter go  Right open  * chains  d direct  / search  f focus  ? help  q quit
        """)

    def test_flame(self):
        self.check("--view flame", """
            | kiln.txt   100 cycles   blocked ?
            | 1 Flat 2 Category 3 Threads 4 Tree 5 Calls [6 Flame] 7 Time 8 Why a Annotate
            | no filters
            | ▸all 100%
            | ▏main 100%
            | ▏fire 56.0%                                 ▏glaze 27.0%         ▏pthread_c…▏
            | ▏heat 44.0%                        ▏fire    ▏clay::mix
            | ▏
            |
            |
            |
            |
            |
            |
            |
            |
            |
            |
            |
            |
            | ────── ■ main program  ■ outside: libclay.so  ■ outside: libc.so.6  ■ kernel ─
            | all
            | 100 in chains   ░ frames too narrow to draw
            | Enter zoom  / search  i invert  f focus  5 calls  b blocked  ? help  q quit
        """)

    def test_time_as_a_heat_map(self):
        self.check("--view time --time-layout heat", """
            | kiln.txt   100 cycles   blocked ?
            | 1 Flat 2 Category 3 Threads 4 Tree 5 Calls 6 Flame [7 Time] 8 Why a Annotate
            | no filters                                                         2.60 s long
            |        │
            |        │
            |  800 ms┤
            |        │
            |        │
            |  600 ms┤
            |        │                        ▄▄▄▄▄▄▄▄▄▄▄▄
            |  400 ms┤
            |        │
            |        │▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀
            |  200 ms┤▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀
            |        │▄▄▄▄▄▄▄▄▄▄▄▄▄▄▄▄▄▄▄▄▄▄▄▄
            |     0 s▸▄▄▄▄▄▄▄▄▄▄▄▄
            |         └0 s        └1 s        └2 s
            |         0 ███████ 30 cycles in 40.0 ms;  a column is 1 s
            |
            |
            | ──────────────────────────────────────────────────────────────────────────────
            | 0 s to 40 ms   30 cycles
            | 100% heat
            | Space range  Enter apply  i layout  z in  Z out  / search  ? help  q quit
        """)

    def test_time_as_lanes(self):
        self.check("--view time --time-layout lanes", """
            | kiln.txt   100 cycles   blocked ?
            | 1 Flat 2 Category 3 Threads 4 Tree 5 Calls 6 Flame [7 Time] 8 Why a Annotate
            | no filters                                                         2.60 s long
            |          ┌0 s        ┌500 ms      ┌1 s        ┌1.5 s       ┌2 s        ┌2.5 s
            | 10 kiln  ◆████                      ███  ███
            |          █████                      ███  ███
            |          █████                      ███  ███
            |          │
            | 11 wheel │    █████                    ███                             ███
            |          │    █████                    ███                             ███
            |          │    ███
            |
            |
            |
            |
            |
            |
            |
            |
            | █ running  ▄ partly  · blocked   a column is 40 ms
            | ────── ■ main program  ■ outside: libclay.so  ■ outside: libc.so.6  ■ kernel ─
            | 0 s to 40 ms   10 kiln runs
            | heat ‹ fire ‹ main
            | Space range  Enter apply  i layout  z in  Z out  / search  ? help  q quit
        """)

    def test_annotate(self):
        self.check("--view annotate --symbol heat", """
            | kiln.txt   100 cycles   blocked ?
            | 1 Flat 2 Category 3 Threads 4 Tree 5 Calls 6 Flame 7 Time 8 Why [a Annotate]
            | no filters                                                 source, 2 hot lines
            | heat   self 40   total 44   kiln
            | no code: give the binary on the command line, or with --symbol-path DIR
            | fire.c was not found; --source DIR finds moved sources
            |   Self Total▾      Line (shares are of this function)
            |                       fire.c
            |  68.2%  77.3% ████ 20 fire.c:20
            |          9.1%           ↳ calls page_fault
            |  22.7%  22.7% █▏   22 fire.c:22
            |
            |
            |
            |
            |
            |
            |
            |
            |
            | ──────────────────────────────────────────────────────────────────────────────
            | fire.c:20
            | self 30   total 34   fire.c:20
            | ] hot  Enter follow  i source/code  O edit  s heat  / search  ? help  q quit
        """)

    def test_a_comparison(self):
        self.check("--base-range :1 --range 100ms:", """
            | kiln.txt   70 vs 75 cycles
            | [1 Flat] 2 Category 3 Threads 4 Tree 5 Calls 6 Flame 7 Time 8 Why a Annotate
            | range 100ms: › base :1 › running only                              8 functions
            |       Base       Self      Change▾  Function
            |  53.3%  40  14.3%  10 -39.0pt  -30  heat
            |   0.0%   0  17.1%  12 +17.1pt  +12  fire
            |   0.0%   0  10.0%   7 +10.0pt   +7  glaze
            |   0.0%   0   5.7%   4  +5.7pt   +4  page_fault
            |   0.0%   0   2.9%   2  +2.9pt   +2  script
            |  26.7%  20  28.6%  20  +1.9pt    0  clay::mix
            |   0.0%   0   0.0%   0   0.0pt    0  main
            |  20.0%  15  21.4%  15  +1.4pt    0  pthread_cond_wait
            |
            |
            |
            |
            |
            |
            |
            | ──────────────────────────────────────────────────────────────────────────────
            | heat   kiln   fire.c
            | self 40 → 10 (-30)   total 40 → 14 (-26)   called by fire 100%
            | share -35.7pt, within sampling noise (up to 35.7pt)
            | % normalize  ~ swap  Enter calls  / search  f focus  t threads  ? help  q quit
        """)
