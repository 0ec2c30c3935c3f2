// Package jvm describes Java and Kotlin, with Maven and Gradle.
package jvm

import (
	"context"

	"github.com/stairwell/stairwell/verifier/language"
	"github.com/stairwell/stairwell/verifier/language/lex"
	"github.com/stairwell/stairwell/verifier/tool"
)

// Languages returns Java and Kotlin, and a language for each build tool, since
// each has a graph of its own.
func Languages() []language.Language {
	java := language.Language{
		Name:       "Java",
		Extensions: []string{".java", ".groovy"},
		Tests:      language.Tests{Read: readTests, Mocks: mocks},
		Code:       productCode,
		Syntax:     javaSyntax,
		Roles:      roles,
		Directives: directives(),
		Tools:      tools,
		Mutations:  mutations(),
		Programs:   programs,
		Settings:   settings,
	}
	kotlin := language.Language{
		Name:       "Kotlin",
		Extensions: []string{".kt", ".kts"},
		Tests:      java.Tests,
		Code:       productCode,
		Syntax:     kotlinSyntax,
		Roles:      language.Roles{Tests: roles.Tests},
		Directives: java.Directives,
		Mutations:  java.Mutations,
		Signatures: &language.Signatures{Loose: []string{"Any"}, Optional: []string{"?"}},
	}
	maven := language.Language{
		Name:  "Maven",
		Roles: language.Roles{Manifests: language.Patterns{"pom.xml"}, Settings: language.Patterns{".mvn/"}},
		Graph: language.Graph{
			Name: "maven", Projects: mavenProjects, Sources: sources, Shared: language.Patterns{".mvn/"},
		},
		Init: language.Init{Propose: proposeMaven, Caches: []string{"target"}},
	}
	gradle := language.Language{
		Name: "Gradle",
		Roles: language.Roles{
			Manifests: language.Patterns{"*.gradle", "*.gradle.kts", "*.versions.toml"},
			Lockfiles: language.Patterns{"*gradle.lockfile"},
			Settings:  language.Patterns{"gradle.properties"},
		},
		Graph: language.Graph{
			Name: "gradle", Projects: gradleProjects, Sources: sources,
			Shared: language.Patterns{"buildSrc/", "*.versions.toml", "gradle.properties", "gradle-wrapper.*"},
		},
		Init: language.Init{Propose: proposeGradle, Caches: []string{"build", ".gradle", ".kotlin"}},
	}
	return []language.Language{java, kotlin, maven, gradle}
}

var roles = language.Roles{
	Tests:       language.Patterns{"*Test", "*Tests", "*IT", "*Spec", "*TestCase", "Test*"},
	TestSupport: language.Patterns{"*Test/", "testFixtures/"}, // Gradle's source sets
}

var javaSyntax = lex.CStyle(lex.Syntax{Quotes: []lex.Quote{{Mark: `"""`, Multiline: true}}})

var kotlinSyntax = lex.CStyle(lex.Syntax{Nested: true, Quotes: []lex.Quote{
	{Mark: `"""`, Multiline: true, Raw: true}, {Mark: `"`, Hole: "${"}, {Mark: "`", Raw: true},
}})

var tools = []tool.Tool{
	{
		Programs: []string{"mvn", "mvnw", "java", "javac", "kotlinc"},
		Variables: []string{"JAVA_HOME", "JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "CLASSPATH",
			"MAVEN_ARGS", "MAVEN_OPTS"},
		Pins:  []string{".java-version", ".sdkmanrc"},
		State: tool.State{Stores: []string{"JAVA_HOME", "MAVEN_USER_HOME"}},
	},
	{
		Programs:  []string{"gradle", "gradlew"},
		Variables: []string{"GRADLE_OPTS", "JAVA_OPTS", "ORG_GRADLE_PROJECT_*"},
		Prepare:   withoutDaemon,
		State:     tool.State{Stores: []string{"GRADLE_USER_HOME"}, Caches: []string{"**/.gradle"}},
	},
}

// withoutDaemon keeps Gradle from handing the build to a process that outlives
// the check, ignores its timeout and remembers other checkouts' files.
func withoutDaemon(_ context.Context, l *tool.Launch) error {
	l.Setenv("GRADLE_OPTS", l.Getenv("GRADLE_OPTS")+" -Dorg.gradle.daemon=false")
	return nil
}

func mutations() language.Mutations {
	// Only a call follows "=", "." or "return", but so does an annotation's name.
	const declarations = `^\s*(?:@|import |package )|\b(?:fun|class|record|when|synchronized|super|this)\b[^.]`
	return language.Mutations{
		Rules: append(language.CommonMutations(declarations, "Now"), language.Mutation{
			Kind: language.ChangedReturn, Pattern: `^\s*return (.*[\w)\]"]);$`, Unless: `return (?:true|false|\d)`,
			With: "null",
		}),
		Skip: language.Patterns{"*.kts", "buildSrc/", "module-info.java", "package-info.java"},
	}
}
