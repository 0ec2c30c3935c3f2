#!/bin/sh
# A scripted stand-in for a coding agent: no model is involved. It makes a
# compile error, then a logic error, then the right change.
set -eu
cat >"$DEMO_PROMPTS/$CHECKS_ATTEMPT"

case $CHECKS_ATTEMPT in
1) condition='item.Quantty > 0' ;;
2) condition='item.Quantity > 1' ;;
*) condition='item.Quantity > 0' ;;
esac
git show HEAD:cart/cart.go |
	awk -v condition="$condition" '/total \+=/ { print "\t\tif " condition " {\n\t" $0 "\n\t\t}"; next } 1' >cart/cart.go
echo "I am a script, not a model. I made Total count an item if $condition."
