.PHONY: gen
gen:
	node tools/gen.js
