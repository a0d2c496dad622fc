/* Files of data/ that the build compiles in, so that a copied binary works alone. */
#pragma once

extern const char embedded_default_rules[];
extern const char embedded_findings_rules[];
extern const char embedded_default_theme[];
extern const char embedded_flame_css[];
extern const char embedded_flame_js[];
