// Package config turns checks.yaml into a staircase, a stop policy and a ladder.
//
//	cfg, err := config.Load(os.DirFS("."), config.Options{})
//	if err != nil {
//		return err // every mistake, each with its line and the nearest valid name
//	}
//	report, err := cfg.Staircase.Climb(ctx, ws, staircase.Options{})
//
// The file's keys are described in docs/configuration.md. The file is code:
// climbing runs its commands.
//
// # Judging by the base's rules
//
// A change must not be judged by rules that it has edited. A loop or a lane is
// therefore given a [Loader], and chooses the tree to read from itself.
//
// # Your own plug-ins
//
// There is no registry. Pass parsers, verifiers, guards and a runner in
// [Options], and the file can name them like the built-in ones.
package config
