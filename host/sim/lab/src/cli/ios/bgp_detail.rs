//! `show bgp ipv4 unicast neighbors`, and what IOS XR's form of it shares.

use std::net::Ipv4Addr;

use crate::cli::Context;
use crate::cli::format::age;
use crate::network::BgpPeer;
use crate::pattern::Args;

/// The two ends of a session that is up.
pub struct Connection {
    pub local_address: Ipv4Addr,
    pub remote_id: Ipv4Addr,
    /// How many prefixes the other end has been sent.
    pub sent: usize,
}

pub fn connection(context: &Context, peer: &BgpPeer) -> Option<Connection> {
    peer.prefixes?;
    let far = context.view().neighbors().find(|it| it.address() == peer.address)?;
    let local_address = far.local.address()?.addr();
    let mirror = far.router.bgp_peers().into_iter().find(|it| it.address == local_address)?;
    let remote_id = far.router.facts().router_id();
    Some(Connection { local_address, remote_id, sent: mirror.prefixes? })
}

pub fn link_kind(context: &Context, peer: &BgpPeer) -> &'static str {
    if peer.asn == context.view().facts().asn() { "internal" } else { "external" }
}

/// The forms with `all` put this above each family's part.
pub fn family_heading(args: &Args) -> &'static str {
    if args.has("all") { "For address family: IPv4 Unicast\n" } else { "" }
}

pub fn neighbors(context: &mut Context, args: &Args) -> String {
    if context.view().facts().bgp.is_none() {
        return "% BGP not active\n\n".to_owned();
    }
    let peers = context.view().bgp_peers();
    let described: String = peers.iter().map(|peer| describe(context, peer)).collect();
    format!("{}{described}", family_heading(args))
}

fn describe(context: &Context, peer: &BgpPeer) -> String {
    let (address, asn, kind) = (peer.address, peer.asn, link_kind(context, peer));
    let mut out = format!("BGP neighbor is {address},  remote AS {asn}, {kind} link\n");
    if peer.shutdown {
        out += " Administratively shut down\n";
    }
    let connection = connection(context, peer);
    match &connection {
        Some(it) => say!(
            out,
            "  BGP version 4, remote router ID {}
  BGP state = Established, up for {}
  Neighbor capabilities:
    Route refresh: advertised and received(new)
    Address family IPv4 Unicast: advertised and received",
            it.remote_id,
            age(peer.age)
        ),
        None => out += "  BGP version 4, remote router ID 0.0.0.0\n  BGP state = Idle\n",
    }
    say!(
        out,
        "
 For address family: IPv4 Unicast
  BGP table version 7, neighbor version 7/0
                                 Sent       Rcvd
  Prefix activity:               ----       ----
    Prefixes Current:      {:>10} {:>10}
  Default minimum time between advertisement runs is {} seconds

  Connections established {}; dropped 0
  Last reset never",
        connection.as_ref().map_or(0, |it| it.sent),
        peer.prefixes.unwrap_or(0),
        if kind == "internal" { 0 } else { 30 },
        u8::from(connection.is_some())
    );
    match connection {
        Some(it) => say!(
            out,
            "Local host: {}, Local port: 179\nForeign host: {address}, Foreign port: 35281\n",
            it.local_address
        ),
        None => out += "  No active TCP connection\n\n",
    }
    out
}
