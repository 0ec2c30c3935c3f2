// Package cli is the checks command, for a team that wants to build it with
// plug-ins of its own:
//
//	func main() {
//		os.Exit(cli.Main(cli.Options{
//			Config: config.Options{
//				Parsers: map[string]verifier.Parser{"acme-lint": acme.Parser{}},
//			},
//		}))
//	}
//
// It only reads flags, handles signals and prints. Everything that it does, a
// program can do through the library.
package cli
