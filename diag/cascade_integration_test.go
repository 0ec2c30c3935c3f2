//go:build integration

package diag_test

import "testing"

func TestTypeScriptCascades(t *testing.T) {
	testCascades(t, "typescript", "tsc", []string{"tsc", "--noEmit", "--pretty", "false"},
		slip{"renamed type", "model.ts", "interface Item ", "interface Product ", "renamed Item at model.ts:1"},
		slip{"missing import", "report.ts", "type Item, tax", "type Item", "removed the import of tax at report.ts:1"},
		slip{"changed signature", "model.ts", "tax(price: number)", "tax(price: number, rate: number)", "edited the declaration of tax at model.ts:6"},
		slip{"renamed field", "model.ts", "  price: number;", "  cost: number;", "edited the declaration of price at model.ts:3"},
	)
}

func TestRustCascades(t *testing.T) {
	testCascades(t, "rust", "cargo-json", []string{"cargo", "check", "--offline", "--message-format=json"},
		slip{"renamed type", "src/model.rs", "struct Item ", "struct Product ", "renamed Item at src/model.rs:1"},
		slip{"missing import", "src/report.rs", "use std::collections::HashMap;\n", "", "removed the import of HashMap at src/report.rs:1"},
		slip{"changed signature", "src/model.rs", "tax(price: u32)", "tax(price: u32, _rate: u32)", "edited the declaration of tax at src/model.rs:6"},
	)
}
