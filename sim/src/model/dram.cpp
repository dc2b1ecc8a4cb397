#include "model/dram.hpp"

#include <cstring>
#include <limits>

namespace vtakit::model {

Dram::Dram(const sc_core::sc_module_name& name, std::span<uint8_t> bytes,
           const sc_core::sc_time& latency)
    : sc_module(name), bytes_(bytes), latency_(latency) {
  socket.bind(*this);
}

void Dram::attach(std::span<uint8_t> bytes, std::span<const uint8_t> stream) {
  socket->invalidate_direct_mem_ptr(0, std::numeric_limits<uint64_t>::max());
  bytes_ = bytes;
  stream_ = stream;
}

void Dram::b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
  payload.set_response_status(access(payload));
  payload.set_dmi_allowed(true);
  delay += latency_;
}

tlm::tlm_sync_enum Dram::nb_transport_fw(tlm::tlm_generic_payload& payload,
                                         tlm::tlm_phase& /*phase*/, sc_core::sc_time& delay) {
  b_transport(payload, delay);
  return tlm::TLM_COMPLETED;
}

bool Dram::get_direct_mem_ptr(tlm::tlm_generic_payload& payload, tlm::tlm_dmi& dmi) {
  const uint64_t address = payload.get_address();
  dmi.allow_read_write();
  if (address < bytes_.size()) {
    dmi.set_dmi_ptr(bytes_.data());
    dmi.set_start_address(0);
    dmi.set_end_address(bytes_.size() - 1);
  } else if (address - stream_address() < stream_.size()) {
    dmi.allow_read();
    dmi.set_dmi_ptr(const_cast<uint8_t*>(stream_.data()));
    dmi.set_start_address(stream_address());
    dmi.set_end_address(stream_address() + stream_.size() - 1);
  } else {
    dmi.set_start_address(address);
    dmi.set_end_address(address);
    return false;
  }
  dmi.set_read_latency(latency_);
  dmi.set_write_latency(latency_);
  return true;
}

unsigned Dram::transport_dbg(tlm::tlm_generic_payload& payload) {
  return access(payload) == tlm::TLM_OK_RESPONSE ? payload.get_data_length() : 0;
}

tlm::tlm_response_status Dram::access(tlm::tlm_generic_payload& payload) {
  const uint64_t address = payload.get_address();
  const unsigned length = payload.get_data_length();
  const bool in_stream = payload.is_read() && address >= stream_address();
  const std::span<const uint8_t> region = in_stream ? stream_ : bytes_;
  const uint64_t offset = in_stream ? address - stream_address() : address;
  if (offset >= region.size() || length > region.size() - offset) {
    return tlm::TLM_ADDRESS_ERROR_RESPONSE;
  }
  if (payload.get_byte_enable_ptr() != nullptr) return tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE;
  if (const unsigned width = payload.get_streaming_width(); width != 0 && width < length) {
    return tlm::TLM_BURST_ERROR_RESPONSE;
  }
  if (payload.is_read()) std::memcpy(payload.get_data_ptr(), &region[offset], length);
  if (payload.is_write()) std::memcpy(&bytes_[address], payload.get_data_ptr(), length);
  return tlm::TLM_OK_RESPONSE;
}

}  // namespace vtakit::model
