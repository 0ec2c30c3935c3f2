package loop_test
import ("testing";"os";"encoding/json";"github.com/stairwell/stairwell/staircase/loop")
func TestGen(t *testing.T){ w := newWorld("", nil); s,_ := w.loop.Begin(t.Context(), loop.Task{Text:"x"})
for _, e := range []edit{writes("LINT"), writes("FAIL")} { w.Write(e.Write); s,_,_ = w.loop.Step(t.Context(), s, loop.Reply{Session:"s1",CostUSD:0.25}) }
b,_ := json.MarshalIndent(s,"","  "); os.WriteFile("testdata/state-1.json",append(b,'\n'),0o644)}
