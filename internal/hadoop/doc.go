// Package hadoop reads a Hadoop cluster's configuration, and settles whom a process acts as and with which
// credentials. Its subpackages speak Hadoop's RPC, SASL and Kerberos.
//
// It may import conf, task, rpc and sys.
package hadoop
