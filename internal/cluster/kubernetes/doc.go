// Package kubernetes is the part of the Kubernetes cluster manager that is in every program. It is small on purpose:
// the Kubernetes libraries are only in the hibana command, which the driver runs as a helper process and talks to in
// lines of JSON.
//
// Package pods is that helper, and the submitter of cluster mode. Package launcher is what a pod runs first: it gets
// the program and starts it. Programs must import neither.
package kubernetes
