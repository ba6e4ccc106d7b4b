# frozen_string_literal: true

require 'openc3/conversions/conversion'

# Has ERB in it, and reads another conversion's result.
class LabelConversion < OpenC3::Conversion
  def call(_value, packet, buffer) = "<%= target_name %> #{packet.read('DOUBLED')} in #{buffer.length}".gsub(/\s+/, '-')
end
