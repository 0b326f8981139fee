use std::io::{self, ErrorKind};

use mortise_runtime::abi::{Access, Buffer, Call};
use mortise_runtime::{BUFFER_LIMIT, Growable, Incoming, Lent, Loan, Scratch, Sink};

use crate::{Address, Kind, Receiver, Sender, Storage};

/// Gives `work` the buffers as a provider would get them.
fn lending<R>(buffers: &[*mut Buffer], work: impl FnOnce(Vec<Lent<'_>>, &mut Sink<'_>) -> R) -> R {
    Scratch::with(|output| {
        let call = Call {
            interface: 0,
            function: 0,
            provider: 0,
            arguments: b"".as_ptr(),
            arguments_length: 0,
            buffers: buffers.as_ptr(),
            buffer_count: buffers.len(),
            output: output.as_raw(),
        };
        // SAFETY: each test lends live buffers, and leaves them alone meanwhile.
        let mut call = unsafe { Incoming::new(&call) };
        work(call.buffers(buffers.len() as u32, Ok).expect("the buffers"), output)
    })
}

fn blob(announced: usize, bytes: &[u8]) -> Vec<u8> {
    [&(announced as u32).to_le_bytes(), bytes].concat()
}

#[test]
fn a_request_keeps_its_buffers_access_and_every_damage_to_it_is_survived() -> io::Result<()> {
    let (address, mut sent) = (Address { interface: 3, function: 4, provider: 5 }, Vec::new());
    let buffers = (&mut Loan::source(&[1_u8, 2, 3]), &mut [7_u64]);
    lending(&[buffers.0.as_raw(), Loan::target(buffers.1).as_raw()], |lent, _| {
        Sender::new(&mut sent).request(Kind::Call, address, b"arguments", &lent)
    })?;
    let (mut receiver, mut storage) = (Receiver::new(&sent[..]), Storage::default());
    assert_eq!(receiver.kind()?, Kind::Call);
    let mut request = receiver.request(&mut storage)?;
    assert_eq!((request.address, request.arguments), (address, &b"arguments"[..]));
    lending(&request.loans.iter_mut().map(Loan::as_raw).collect::<Vec<_>>(), |lent, _| {
        let seen: Vec<_> = lent.iter().map(|buffer| (buffer.access(), buffer.bytes())).collect();
        assert_eq!(seen, [(Access::Read, &[1, 2, 3][..]), (Access::Write, &7_u64.to_ne_bytes()[..])]);
        assert!(lent.iter().all(|buffer| buffer.bytes().as_ptr().addr() % 64 == 0));
    });

    let read = |bytes: &[u8]| Receiver::new(bytes).request(&mut Storage::default()).map(drop);
    let (body, mut refused) = (&sent[1..], 0);
    for at in 0..body.len() {
        assert_eq!(read(&body[..at]).map_err(|error| error.kind()), Err(ErrorKind::UnexpectedEof));
        let mut damaged = body.to_vec();
        damaged[at] = 0xff;
        refused += usize::from(read(&damaged).is_err());
    }
    assert_eq!(refused, 4 * 4 + 2, "every byte of a count, a length or an access");
    Ok(())
}

#[test]
fn an_announced_length_takes_no_memory() {
    for (announced, kind) in [(BUFFER_LIMIT, ErrorKind::UnexpectedEof), (BUFFER_LIMIT + 1, ErrorKind::InvalidData)] {
        let (mut result, reply) = (Vec::<u8>::new(), blob(announced, b"little"));
        let read = lending(&[result.lend().as_raw()], |lent, output| Receiver::new(&reply[..]).reply(lent, output));
        assert_eq!(read.unwrap_err().kind(), kind);
        assert!(result.capacity() < 1 << 20);
    }
}

#[test]
fn a_target_cannot_come_back_longer() {
    let (mut target, reply) = ([1_u8; 2], blob(3, b"abc"));
    let read =
        lending(&[Loan::target(&mut target).as_raw()], |lent, output| Receiver::new(&reply[..]).reply(lent, output));
    assert!(read.unwrap_err().to_string().contains("2 bytes came back with 3"));
    assert_eq!(target, [1, 1]);
}

#[test]
fn a_sink_that_refuses_leaves_the_stream_in_step() -> io::Result<()> {
    let mut room = [0_u8; 2];
    let mut loan = Loan::target(&mut room);
    // SAFETY: the loan is live. Its owner refuses to grow it, as any owner may.
    unsafe { (*loan.as_raw()).access = Access::Grow };
    let stream = [blob(3, b"abc"), blob(1, &[0]), vec![Kind::Beat as u8]].concat();
    let mut receiver = Receiver::new(&stream[..]);
    let taken = lending(&[loan.as_raw()], |lent, output| receiver.reply(lent, output))?;
    assert_eq!(taken.unwrap_err().kind, mortise_runtime::ErrorKind::Limit);
    assert_eq!(receiver.kind()?, Kind::Beat);
    Ok(())
}
