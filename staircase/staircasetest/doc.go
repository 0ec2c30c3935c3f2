// Package staircasetest lets a repository unit-test its policy with no git,
// process or clock.
//
// To test what a change selects, load the real checks.yaml and plan:
//
//	func TestProtoReachesRung3(t *testing.T) {
//		cfg, err := config.Load(os.DirFS("."), config.Options{})
//		if err != nil {
//			t.Fatal(err)
//		}
//		plan := staircasetest.Plan(t, cfg.Staircase, nil, "proto/user.proto")
//		staircasetest.Reaches(t, plan, 3)
//	}
//
// To test a whole task, put files in a [Workspace], check them with [Forbid] or
// a verifier of your own, and let a scripted [Agent] edit them. For a
// checks.yaml, give config.Options a Runner from package verifiertest, so that
// no command really runs.
package staircasetest
