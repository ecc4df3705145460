#!/bin/sh
# Makes the agreement figures of docs/figures.md: about half an hour of one core.
# Usage: agreement.sh DATA OUT [RUN...]
# DATA holds ausem/ausem.csv, ausem/ideas.csv, ausem/rubric.csv and semeval2013/beetle.csv. SCORE names the built command.
set -eu
ausem=$1/ausem/ausem.csv ideas=$1/ausem/ideas.csv rubric=$1/ausem/rubric.csv beetle=$1/semeval2013/beetle.csv out=$2 score=${SCORE:-bin/score}
shift 2
[ $# -gt 0 ] || set -- beetle-meaning ausem-meaning ausem-ideas ausem-guess beetle-rnn beetle-minilm ausem-rnn ausem-minilm beetle-bert
mkdir -p "$out"

# The five Beetle items with the most answers, largest first.
largest=$(tail -n +2 "$beetle" | cut -d, -f1 | sort | uniq -c | sort -rn | awk 'NR <= 5 { print $2 }')
first=$(echo "$largest" | head -n 1)

beetle_cv() {
	for item in $largest; do set -- "$@" --item "$item"; done
	"$score" cv --folds 5 --out "$out/$run" "$@" "$beetle"
}
ausem_cv() { "$score" cv --folds 3 --group student --out "$out/$run" "$@" "$ausem"; }
minilm() { "$@" --kind transformer --encoder sentence-transformers/all-MiniLM-L6-v2 --no-tuning --rate 1e-4; }

for run; do
	case $run in
	beetle-meaning) beetle_cv ;;
	ausem-meaning) ausem_cv ;;
	ausem-ideas) "$score" cv --folds 5 --group student --rubric "$rubric" --out "$out/$run" "$ideas" ;;
	ausem-guess) "$score" predict --rubric "$rubric" --out "$out/guess.csv" --metrics "$out/guess.json" "$ideas" ;;
	beetle-rnn) beetle_cv --kind rnn ;;
	beetle-minilm) minilm beetle_cv --epochs 10 ;;
	ausem-rnn) ausem_cv --kind rnn ;;
	ausem-minilm) minilm ausem_cv --epochs 6 --batch-size 8 ;;
	beetle-bert) # every fifth answer to the largest item is held out
		awk -F, -v item="$first" 'NR == 1 || ($1 == item && ++n % 5 != 0)' "$beetle" >"$out/train.csv"
		awk -F, -v item="$first" 'NR == 1 || ($1 == item && ++n % 5 == 0)' "$beetle" >"$out/test.csv"
		"$score" fit --backend xla --kind transformer --no-tuning --rate 5e-5 --epochs 8 --out "$out/bert.mt" "$out/train.csv"
		"$score" predict --backend xla --model "$out/bert.mt" --out "$out/bert.csv" --metrics "$out/bert.json" "$out/test.csv"
		;;
	*) echo "there is no run named $run" >&2 && exit 2 ;;
	esac
done
