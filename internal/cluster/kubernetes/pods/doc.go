// Package pods talks to the Kubernetes API. It submits drivers, and keeps a driver's executors running as that
// driver's helper process.
//
// It uses client-go's REST client and the core types alone, since the typed clients would compile every API group.
// Only the hibana command may import it. Like the cloud vendors' libraries, it is left out by the build tag nocloud,
// unless the tag kubernetes is set too.
package pods
