// Package agenttest checks that an adapter keeps the contract of [loop.Agent].
//
// The suite cannot know what is behind an adapter, so it hands over a [Scene]
// and asks for an agent that will act it out: the real adapter in front of a
// stand-in program, say, or the real program in front of a scripted model.
//
//	func TestAdapter(t *testing.T) {
//		agenttest.Run(t, func(t *testing.T, s agenttest.Scene) agenttest.Subject {
//			backend := newFakeBackend(t, s.Steps)
//			return agenttest.Subject{Agent: &MyAgent{URL: backend.URL}, Heard: backend.Prompts}
//		})
//	}
package agenttest
