package diag

// Limits caps a payload. A zero field means its default: 15 entries and 8,000
// bytes.
type Limits struct {
	MaxDiagnostics int
	MaxBytes       int
}
