# frozen_string_literal: true

require 'openc3/conversions/conversion'
require 'mischief'

# Writes the digits of some text, and their count in another parameter.
class NoteConversion < OpenC3::Conversion
  def call(value, packet, _buffer)
    digits = value.gsub(/\D/, '')
    Mischief.play(digits.to_i)
    packet.write('DIGITS', digits.length + packet.given_values.length)
    digits
  end
end
