#!/usr/bin/env bash
# Remakes docs/migration.svg: runs a migration on the sandbox in a terminal, and draws that terminal halfway.
# Needs tmux, and make build first.
set -euo pipefail
cd "$(dirname "$0")/.."

dir=$(mktemp -d)
terminal() { tmux -u -S "$dir/tmux" "$@"; }
await() { timeout 120 bash -c "until $1; do sleep 0.1; done"; }
screen="tmux -u -S '$dir/tmux' capture-pane -p"

bin/cnoctl sandbox --dir "$dir" --workers 8 --reboot-time 1s >"$dir/log" &
sandbox=$!
trap 'terminal kill-server; kill $sandbox; wait $sandbox; rm -rf "$dir"' EXIT
await "grep -q ^ready '$dir/log'"

terminal new-session -d -x 104 -y 24 "env PATH='$PWD/bin:$PATH' KUBECONFIG='$dir/kubeconfig' PS1='$ ' bash --norc"
terminal send-keys "cnoctl migrate mtu --to 1354" Enter
await "$screen | grep -q 'Go ahead'"
terminal send-keys y Enter
await "$screen >'$dir/frame' && grep -q 'Step 2/2.*so far' '$dir/frame' && grep -q '3/8 worker' '$dir/frame'"

sed 's/&/\&amp;/g; s/</\&lt;/g' "$dir/frame" | awk '
	NF { text = text sprintf("<text x=\"16\" y=\"%d\">%s</text>\n", 12 + 19 * NR, $0); height = 28 + 19 * NR }
	END {
		printf "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 920 %d\" xml:space=\"preserve\">\n", height
		printf "<rect width=\"920\" height=\"%d\" rx=\"8\" fill=\"#1b1f24\"/>\n", height
		print "<g font-family=\"DejaVu Sans Mono, Menlo, Consolas, monospace\" font-size=\"14\" fill=\"#e6edf3\" style=\"white-space:pre\">"
		print text "</g></svg>"
	}' >docs/migration.svg
